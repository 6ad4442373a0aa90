from adeproj.core.errors import Refusal
from adeproj.projects.github import merging as github_merging
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub, Refused
from adeproj.projects.lanes import merging
from adeproj.projects.models import Lane
from adeproj.walls.acts.base import NotSent
from adeproj.walls.models import Policy
from cto.delegation.acts import Land
from cto.delegation.pull_requests import watching


def send(act: Land, policy: Policy) -> str:
    lane = Lane.objects.get(pk=act.lane_id) if act.lane_id else None
    if act.repository:
        _merge_on_github(act, GitHub(policy.pk, act.repository), lane)
    elif lane:
        try:
            merging.merge_locally(lane, act.commit)
        except Refusal as refusal:
            raise NotSent(str(refusal)) from None
    return ""


def _merge_on_github(act: Land, github: GitHub, lane: Lane | None) -> None:
    assert act.number is not None
    try:
        if (pull := pulls.get(github, act.number)).base != act.into:
            raise NotSent(f"The pull request now goes to {pull.base}. Deny this, and ask again.")
        merged = github_merging.merge(github, pull, act.commit, act.method)
    except Refused as refusal:
        raise NotSent(str(refusal)) from None
    if lane and merged:
        outcome = {"state": "merged", "commit": act.commit, "merge_commit": merged}
        watching.take_note(lane, act.repository, pulls.Pull.parse(pull.model_dump(by_alias=False) | outcome))
