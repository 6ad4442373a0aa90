from typing import assert_never

from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub, Refused
from adeproj.projects.models import Lane, PullRequest
from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.pull_request import PullRequestStep
from adeproj.walls.models import Policy


def send(act: PullRequestStep, policy: Policy) -> str:
    try:
        _take(act, GitHub(policy.pk, act.repository))
    except Refused as refusal:
        raise NotSent(str(refusal)) from None
    return ""


def _take(act: PullRequestStep, github: GitHub) -> None:
    path = f"/pulls/{act.number}"
    match act.step:
        case "open":
            pulls.remember(Lane.objects.get(pk=str(act.lane_id)), act.repository, _opened(act, github))
        case "retitle":
            github.write("PATCH", path, {"title": act.title})
        case "describe":
            github.write("PATCH", path, {"body": act.body})
        case "retarget":
            github.write("PATCH", path, {"base": act.base})
        case "close":
            closed = pulls.Pull.of(github.write("PATCH", path, {"state": "closed"}))
            if closed.merge_commit:  # whoever watches it records the landing
                raise NotSent(f"Pull request #{closed.number} has been merged already.")
            rows = PullRequest.objects.filter(repository=act.repository, number=closed.number)
            for known in rows.filter(in_merge_queue=False):  # whoever watches a queued one reports that it left
                pulls.remember(known.lane, act.repository, closed)
        case "comment":
            github.write("POST", f"/issues/{act.number}/comments", {"body": act.body})
        case "request_reviewers":
            github.write("POST", f"{path}/requested_reviewers", {"reviewers": act.reviewers})
        case "approve" | "request_changes":
            review = {"event": act.step.upper(), "body": act.body, "commit_id": act.commit}
            github.write("POST", f"{path}/reviews", review)
        case _:
            assert_never(act.step)


def _opened(act: PullRequestStep, github: GitHub) -> pulls.Pull:
    """An earlier try may have opened it and lost the answer."""
    if already := pulls.listed(github, 1, head=act.head, base=act.base):
        return already[0]
    fields = act.model_dump(include={"title", "body", "head", "base", "draft"})
    return pulls.Pull.of(github.write("POST", "/pulls", fields))
