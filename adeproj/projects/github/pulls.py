"""Reading pull requests and their checks."""

from itertools import islice
from typing import Literal

from django.db import transaction
from django.dispatch import Signal

from adeproj.core.wire import Json, Wire
from adeproj.projects.github import ci
from adeproj.projects.github.client import GitHub
from adeproj.projects.models import Lane, PullRequest
from adeproj.projects.topics import announce_project

CheckState = Literal["passed", "pending", "failed"]
_PASSING = ("success", "neutral", "skipped")
changed = Signal()
"""With `lane`, whose pull request was opened, closed or merged."""


class Pull(Wire):
    number: int
    url: str
    title: str
    state: PullRequest.State
    draft: bool
    author: str
    branch: str
    base: str
    commit: str
    merge_commit: str | None

    @classmethod
    def of(cls, raw: Json) -> "Pull":
        merged = bool(raw.get("merged_at"))
        return cls(
            number=raw["number"],
            url=raw["html_url"],
            title=raw["title"],
            state=PullRequest.State.MERGED if merged else raw["state"],
            draft=raw.get("draft", False),
            author=(raw.get("user") or {}).get("login", ""),
            branch=raw["head"]["ref"],
            base=raw["base"]["ref"],
            commit=raw["head"]["sha"],
            merge_commit=raw["merge_commit_sha"] if merged else None,  # before that, it names a trial merge
        )


class Check(Wire):
    name: str
    state: CheckState
    url: str | None


def get(github: GitHub, number: int) -> Pull:
    return Pull.of(github.get(f"/pulls/{number}"))


def listed(github: GitHub, limit: int, **query: str) -> list[Pull]:
    return [*map(Pull.of, islice(github.pages("/pulls", **query), limit))]


def diff(github: GitHub, number: int) -> str:
    return github.text(f"/pulls/{number}", "application/vnd.github.diff")


def checks_of(github: GitHub, commit: str) -> list[Check]:
    return summarize(ci.runs_of(github, commit))


def summarize(runs: list[ci.Run]) -> list[Check]:
    return [Check(name=run.name, state=_state(run.result), url=run.url) for run in runs]


def overall(checks: list[Check]) -> CheckState | Literal["none"]:
    worst_first: tuple[CheckState, ...] = ("failed", "pending", "passed")
    return next((state for state in worst_first if any(check.state == state for check in checks)), "none")


def remember(lane: Lane, repository: str, pull: Pull) -> None:
    """Store a pull request's state. A merge is final, so a reply from before it changes nothing."""
    with transaction.atomic():
        about = {"url": pull.url, "state": pull.state}
        row, is_new = lane.pull_requests.get_or_create(repository=repository, number=pull.number, defaults=about)
        outdated = lane.pull_requests.filter(pk=row.pk).exclude(state__in=(pull.state, PullRequest.State.MERGED))
        if is_new or outdated.update(**about, in_merge_queue=False):
            announce_project(lane.project_id)
            changed.send(Lane, lane=lane)


def remember_queued(repository: str, number: int) -> None:
    """Store that a pull request has joined GitHub's merge queue."""
    rows = PullRequest.objects.filter(repository=repository, number=number, state=PullRequest.State.OPEN)
    if rows.filter(in_merge_queue=False).update(in_merge_queue=True):
        for project_id in rows.values_list("lane__project", flat=True):
            announce_project(project_id)


def _state(result: str | None) -> CheckState:
    return "pending" if result in (None, "pending") else "passed" if result in _PASSING else "failed"
