"""Reading pull requests and their checks."""

from itertools import islice
from typing import Literal

from django.dispatch import Signal

from adeproj.core.wire import Json, Wire
from adeproj.projects.github.client import GitHub, Refused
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
    """Statuses are read one by one, since their combined state is `pending` when there are none."""
    try:
        runs = list(github.pages(f"/commits/{commit}/check-runs", "check_runs"))
    except Refused as refusal:
        if refusal.http_status != 403:  # a fine-grained token may not read check runs
            raise
        runs = list(github.pages("/actions/runs", "workflow_runs", head_sha=commit))
    statuses = github.pages(f"/commits/{commit}/status", "statuses")
    return [
        *(Check(name=run["name"], state=_state(run["conclusion"]), url=run.get("html_url")) for run in runs),
        *(Check(name=each["context"], state=_state(each["state"]), url=each.get("target_url")) for each in statuses),
    ]


def overall(checks: list[Check]) -> CheckState | Literal["none"]:
    worst_first: tuple[CheckState, ...] = ("failed", "pending", "passed")
    return next((state for state in worst_first if any(check.state == state for check in checks)), "none")


def remember(lane: Lane, repository: str, pull: Pull) -> None:
    if not lane.pull_requests.filter(repository=repository, number=pull.number, state=pull.state).exists():
        latest = {"url": pull.url, "state": pull.state}
        lane.pull_requests.update_or_create(repository=repository, number=pull.number, defaults=latest)
        announce_project(lane.project_id)
        changed.send(Lane, lane=lane)


def _state(result: str | None) -> CheckState:
    return "pending" if result in (None, "pending") else "passed" if result in _PASSING else "failed"
