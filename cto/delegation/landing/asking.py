"""Asking for a lane to land."""

from pathlib import Path

from adeproj.core.errors import Conflict
from adeproj.projects.git import commit_of
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub
from adeproj.projects.github.merging import Method
from adeproj.projects.lanes import merging, reading
from adeproj.projects.models import Lane, PullRequest
from cto.delegation import reports, standing
from cto.delegation.acts import Land
from cto.delegation.pull_requests.watching import open_pull_of, take_note


def of_lane(lane: Lane, method: Method = "merge") -> Land:
    """Through its pull request if it has one, and else by a local merge."""
    if lane.is_primary:
        raise Conflict("The primary lane is where the others land. listLanes gives those.")
    commit = reading.head_of(lane)
    if pull := open_pull_of(lane):
        act = of_pull(GitHub(lane.project_id, pull.repository), pull.number, lane, method)
        if act.commit != commit:
            raise Conflict(
                f"Pull request #{pull.number} is at {act.commit[:10]}, and the lane at {commit[:10]}. Push it."
            )
        return act
    if commit == reading.landed_commit_of(lane) or reading.fork_point(lane, commit) == commit:
        raise Conflict(f"The lane {lane} has no commit that {lane.base_branch} lacks.")
    merging.merge_of(lane, commit)  # a conflict is told now, and not after a yes
    return Land(title=lane.name, commit=commit, into=lane.base_branch, proof=_proof(lane, commit), lane_id=lane.pk)


def of_pull(github: GitHub, number: int, lane: Lane | None, method: Method) -> Land:
    pull = pulls.get(github, number)
    if lane:
        take_note(lane, github.repository, pull)
    if pull.state != PullRequest.State.OPEN:
        raise Conflict(f"Pull request #{number} is {pull.state}.")
    is_known = lane and commit_of(Path(lane.project.root), pull.commit)
    carried = reports.what_it_carries(lane, pull.commit) if lane and is_known else ""
    return Land(
        title=pull.title,
        commit=pull.commit,
        into=pull.base,
        proof=f"{_proof(lane, pull.commit)} {carried}".strip(),
        lane_id=lane.pk if lane else None,
        repository=github.repository,
        number=number,
        method=method,
        checks=pulls.overall(pulls.checks_of(github, pull.commit)),
    )


def _proof(lane: Lane | None, commit: str) -> str:
    if not (proof := lane and standing.proof_of(lane, commit)):
        return "The server has not checked this commit."
    flagged = ", ".join(f"{flag['path']} ({flag['change']})" for flag in proof.flagged_tests)
    return f"{proof.verdict.title()}. {proof.reason}" + (f" It changed tests: {flagged}." if flagged else "")
