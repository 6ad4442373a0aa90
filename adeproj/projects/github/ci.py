"""Reading a commit's checks on GitHub, and the logs of those that failed."""

from dataclasses import dataclass
from typing import Literal

from adeproj.core.wire import Json
from adeproj.projects.github.client import GitHub, Refused

MOST_JOBS = 3
NO_ACCESS = (
    "The GitHub token can't read this commit's checks. A fine-grained token has no Checks permission, so the server "
    'reads workflow runs instead, which needs "Actions: read". Give the token that permission.'
)
# A run that was cancelled, or that waits for someone's approval, says nothing about the code.
_BROKEN = ("failure", "timed_out", "startup_failure", "error")


@dataclass(frozen=True)
class Run:
    """A check run, a workflow run or a commit status."""

    kind: Literal["job", "workflow", "other"]
    """A job of GitHub Actions has a log, and a workflow has jobs."""
    id: int | None
    name: str
    result: str | None
    url: str | None
    summary: str = ""

    @property
    def is_broken(self) -> bool:
        return self.result in _BROKEN


@dataclass(frozen=True)
class Log:
    name: str
    end: str
    problem: str = ""
    """Why it could not be read."""


def runs_of(github: GitHub, commit: str) -> list[Run]:
    """Return a commit's checks. Statuses are read one by one, since their combined state is `pending` with none."""
    try:
        runs = [*map(_check_run, github.pages(f"/commits/{commit}/check-runs", "check_runs"))]
    except Refused as refusal:
        if refusal.http_status != 403:
            raise
        runs = _workflow_runs(github, commit)
    return [*runs, *map(_status, github.pages(f"/commits/{commit}/status", "statuses"))]


def logs_of(github: GitHub, run: Run) -> list[Log]:
    """Return the end of each failed job's log, as GitHub has it. A check of another service has only its summary."""
    if run.kind == "other" or run.id is None:
        return [Log(run.name, run.summary)]
    if run.kind == "job":
        return [_log(github, run.id, run.name, run.summary)]
    try:
        jobs = [job for job in github.pages(f"/actions/runs/{run.id}/jobs", "jobs") if job["conclusion"] in _BROKEN]
    except Refused as refusal:
        if not refusal.is_lasting:
            raise
        return [Log(run.name, "", str(refusal))]
    return [_log(github, job["id"], f"{run.name} / {job['name']}") for job in jobs[:MOST_JOBS]] or [Log(run.name, "")]


def _log(github: GitHub, job_id: int, name: str, summary: str = "") -> Log:
    try:
        return Log(name, github.download_end(f"/actions/jobs/{job_id}/logs"))
    except Refused as refusal:
        if not refusal.is_lasting:
            raise
        return Log(name, summary, str(refusal))


def _check_run(raw: Json) -> Run:
    is_job = (raw.get("app") or {}).get("slug") in (None, "github-actions")
    output = raw.get("output") or {}
    summary = "\n".join(filter(None, (output.get(part) for part in ("title", "summary", "text"))))
    return Run(
        "job" if is_job else "other", raw.get("id"), raw["name"], raw["conclusion"], raw.get("html_url"), summary
    )


def _status(raw: Json) -> Run:
    return Run("other", None, raw["context"], raw["state"], raw.get("target_url"), raw.get("description") or "")


def _workflow_runs(github: GitHub, commit: str) -> list[Run]:
    """Return the latest run of each workflow for each event, since a later run takes an earlier one's place."""
    try:
        listed = list(github.pages("/actions/runs", "workflow_runs", head_sha=commit))
    except Refused as refusal:
        if refusal.http_status != 403:
            raise
        raise Refused(NO_ACCESS, 403) from None
    oldest_first = sorted(listed, key=lambda raw: raw.get("id", 0))
    latest = {(raw.get("workflow_id", raw["name"]), raw.get("event")): raw for raw in oldest_first}
    return [
        Run("workflow", raw.get("id"), raw["name"] or "A workflow", raw["conclusion"], raw.get("html_url"))
        for raw in latest.values()
    ]
