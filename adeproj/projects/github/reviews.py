"""Reading what people have said on a pull request, and whether they may write to its repository."""

from dataclasses import dataclass
from urllib.parse import quote

from adeproj.core.wire import Json
from adeproj.projects.github.client import GitHub, Refused

APPROVED = "APPROVED"
CHANGES_REQUESTED = "CHANGES_REQUESTED"
DISMISSED = "DISMISSED"
_UNSUBMITTED = "PENDING"


@dataclass(frozen=True)
class Comment:
    """A review's text, a comment on a line, or a comment in the conversation."""

    key: str
    """It is unique within the pull request."""
    author: str
    body: str
    verdict: str = ""
    """A review's state."""
    path: str = ""
    line: int | None = None
    is_outdated: bool = False
    """Its line has changed since."""


def comments_on(github: GitHub, number: int) -> list[Comment]:
    """Return all that people have published there, each kind in its order. Bots are left out."""
    reviews = _listed(github, f"/pulls/{number}/reviews")
    # The token's owner is shown the review that they are still writing.
    unsubmitted = {raw["id"] for raw in reviews if raw["state"] == _UNSUBMITTED}
    on_lines = _listed(github, f"/pulls/{number}/comments")
    return [
        *(_review(raw) for raw in reviews if raw["id"] not in unsubmitted),
        *(_on_line(raw) for raw in on_lines if raw.get("pull_request_review_id") not in unsubmitted),
        *(_in_conversation(raw) for raw in _listed(github, f"/issues/{number}/comments")),
    ]


def who_wants_changes(comments: list[Comment]) -> list[str]:
    """Return the reviewers whose request for changes still stands. A later comment does not take it back."""
    deciding = (APPROVED, CHANGES_REQUESTED, DISMISSED)
    latest = {each.author: each.verdict for each in comments if each.verdict in deciding}
    return [author for author, verdict in latest.items() if verdict == CHANGES_REQUESTED]


def can_write(github: GitHub, login: str) -> bool:
    """Return whether a user may push. A comment's `author_association` says MEMBER for those who can only read."""
    try:
        return github.get(f"/collaborators/{quote(login, safe='')}/permission")["permission"] in ("admin", "write")
    except Refused as refusal:
        if refusal.http_status != 404:
            raise
        return False


def _listed(github: GitHub, path: str) -> list[Json]:
    try:
        return [raw for raw in github.pages(path) if _is_by_a_person(raw) and not raw.get("minimized")]
    except Refused as refusal:
        if refusal.http_status != 404:  # the pull request itself is gone, which reading it reports
            raise
        return []


def _is_by_a_person(raw: Json) -> bool:
    user = raw.get("user")  # a deleted account has none
    return bool(user and user.get("type") != "Bot" and not user["login"].endswith("[bot]"))


def _review(raw: Json) -> Comment:
    return Comment(f"review:{raw['id']}", raw["user"]["login"], raw.get("body") or "", verdict=raw["state"])


def _on_line(raw: Json) -> Comment:
    line = raw.get("line") or raw.get("original_line")
    return Comment(
        f"line:{raw['id']}",
        raw["user"]["login"],
        raw["body"],
        path=raw["path"],
        line=None if raw.get("subject_type") == "file" else line,
        is_outdated=bool(line) and not raw.get("line"),
    )


def _in_conversation(raw: Json) -> Comment:
    return Comment(f"comment:{raw['id']}", raw["user"]["login"], raw.get("body") or "")
