"""Moving a base branch to a checked merge, here or on GitHub."""

from adeproj.core.errors import Refusal
from adeproj.projects.github import merging as github_merging
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub, Refused
from adeproj.projects.lanes import merging
from adeproj.walls.acts.base import NotSent, NotYet
from adeproj.walls.models import Policy
from cto.delegation.acts.land import Land
from cto.delegation.landing import merge_check
from cto.delegation.models import Landing
from cto.delegation.pull_requests import watching


def send(act: Land, policy: Policy) -> str:
    """Move the base branch to the merge that its queue has checked, if the branch is still where it was."""
    moving = Landing.objects.filter(queue__project=policy.pk, queue__branch=act.into, status=Landing.Status.MOVING)
    if not (landing := moving.filter(commit=act.commit).first()):
        raise NotYet("Its merge has not been checked.")
    if act.repository:
        _merge_on_github(act, landing)
        return ""
    try:
        merging.move_branch(policy.project, act.into, tip=landing.tip, merged=landing.merged)
    except merging.BaseMoved as moved:
        raise NotYet(str(moved)) from None
    except Refusal as refusal:
        raise NotSent(str(refusal)) from None
    return ""


def _merge_on_github(act: Land, landing: Landing) -> None:
    assert act.number is not None
    try:
        github = GitHub(landing.queue.project_id, act.repository)
        pull = pulls.get(github, act.number)
        tip = merge_check.tip_of(landing, act)
    except merge_check.Outdated as outdated:
        raise NotYet(str(outdated)) from None
    except Refusal as refusal:
        raise NotSent(str(refusal)) from None
    if tip != landing.tip:
        raise NotYet(f"{act.into} has moved on.")
    try:
        merged = github_merging.merge(github, pull, act.commit, act.method)
    except Refused as refusal:
        raise NotSent(str(refusal)) from None
    if landing.lane and merged:
        outcome = {"state": "merged", "commit": act.commit, "merge_commit": merged}
        watching.take_note(landing.lane, act.repository, pulls.Pull.parse(pull.model_dump(by_alias=False) | outcome))
