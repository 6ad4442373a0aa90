"""A lane's way to a pull request."""

from dataclasses import replace
from pathlib import Path

from adeproj.accounts.roles import Role
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member, admit
from adeproj.projects.github import pulls
from adeproj.projects.github.client import GitHub
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane, PullRequest
from adeproj.projects.topics import announce_project
from adeproj.sandbox.git.repository import LANE_BRANCHES, branches_of
from adeproj.walls import drafts
from adeproj.walls.acts.pull_request import PullRequestStep
from adeproj.walls.acts.push import Push
from adeproj.walls.asking import HELD, Answer, ask
from adeproj.walls.git import forge
from adeproj.walls.git.pushing import ask_to_push
from adeproj.walls.models import Draft
from adeproj.walls.policy import policy_of
from adeproj.walls.shell import reading as shell
from cto.delegation import reports, work_status
from cto.delegation.models import Delegation, Verification
from cto.delegation.pull_requests import refusals, watching


def member_for(delegation: Delegation) -> Member:
    """The server acts with the rights that whoever asked has now."""
    return replace(admit(delegation.asked_by, delegation.lane.project_id, Role.MEMBER), turn_id=delegation.turn_id)


def deliver(delegation: Delegation, proof: Verification) -> None:
    """Trouble here does not change the verdict. It is reported with it."""
    lane, problem, delegation.waits_for_id = delegation.lane, "", None
    if delegation.open_pr and forge.is_ready(lane.project_id) and proof.commit != lane.landed_commit:
        try:
            _check_what_it_carries(lane, proof.commit)
            answer = propose(member_for(delegation), lane, proof.commit, title=delegation.session.title)
            if answer.status == Draft.Status.HELD:
                problem = f"The {answer.what} waits for a yes. {(answer.note or '').removesuffix(HELD)}".strip()
                delegation.waits_for_id = answer.request_id
        except Refusal as refusal:
            problem = f"Its pull request was not opened or updated. {refusal}"
    delegation.problem = storable(problem)
    delegation.save(update_fields=("problem", "waits_for"))


def _check_what_it_carries(lane: Lane, commit: str) -> None:
    """Refuse to publish unpushed commits of the base branch, which a new lane or a rebase may have taken in."""
    if not (carried := reports.what_it_carries(lane, commit)):
        return
    if not lane.pull_requests.exists():
        raise Conflict(f"{carried} Push {lane.base_branch} first, or open the pull request by hand.")
    unpublished = (reading.fork_point(lane, commit), "--not", "--remotes")
    # Another lane's commits need no yes to be pushed.
    if not lane.base_branch.startswith(LANE_BRANCHES) and reading.count_commits(Path(lane.project.root), *unpublished):
        raise Conflict(f"{carried} Push {lane.base_branch} first, or update the pull request by hand.")


def after_decision(draft: Draft, **signal: object) -> None:
    for key in Delegation.objects.filter(waits_for=draft).values_list("pk", flat=True):
        jobs.make_due(Delegation, key)


def resume(delegation: Delegation) -> None:
    """Once a step that was held has been decided."""
    draft, proof = delegation.waits_for, work_status.latest_proof(delegation)
    if draft is None or draft.status in Draft.OPEN:
        return
    was_sent = draft.status == Draft.Status.SENT
    has_more_steps = draft.kind == Push.kind or draft.payload.get("step") == "retarget"
    if was_sent and has_more_steps and proof and proof.verdict == Verification.Verdict.VERIFIED:
        deliver(delegation, proof)
    else:
        is_over = was_sent or draft.status == Draft.Status.WITHDRAWN
        delegation.waits_for = None
        delegation.problem = "" if is_over else f"The {drafts.act_of(draft).summary()} was not approved, or failed."
        delegation.save(update_fields=("problem", "waits_for"))
    announce_project(delegation.lane.project_id)


def propose(
    member: Member, lane: Lane, commit: str, *, title: str, body: str = "", draft: bool = False, to: str | None = None
) -> Answer:
    """Push the commit, and open a pull request for it.

    One that is open already is moved to the lane's base branch, and gets the new proof as a comment.
    """
    own = forge.github_of(lane.project_id).repository
    branch = reading.current_branch(folder := reading.checkout_of(lane))
    if lane.is_primary or not branch.startswith(str(branches_of(folder))):
        raise Conflict(f"The lane {lane} is not on a branch of its own.")
    repository = (to or own).lower()
    refusals.forget(lane)
    pull = _open_pull(lane, repository)
    if reading.fork_point(lane, commit) == commit:
        raise Conflict(f"The lane {lane} has no commit that {lane.base_branch} lacks.")
    address = forge.own_repositories(policy_of(lane.project_id))[own]
    wanted = shell.Push(remote=address, source=commit, branch=branch, force=False)
    pushed = ask_to_push(member, wanted, folder, provision_of(lane.project_id).mask)
    if pushed.status != Draft.Status.SENT:
        return pushed
    proof = work_status.proof_of(lane, commit)
    body = f"{body}\n\n{reports.for_pull_request(proof) if proof else ''}".strip()
    if pull and pull.base != lane.base_branch:
        retarget = PullRequestStep(step="retarget", repository=repository, number=pull.number, base=lane.base_branch)
        if (moved := ask(member, retarget)).status != Draft.Status.SENT:
            return moved
    if pull:
        comment = PullRequestStep(step="comment", repository=repository, number=pull.number, body=body)
        return ask(member, comment) if body else pushed
    where = {"repository": repository, "head": f"{own.partition('/')[0]}:{branch}", "base": lane.base_branch}
    return ask(
        member,
        PullRequestStep.parse(
            {"step": "open", "lane_id": lane.pk, "title": title, "body": body, "draft": draft, **where}
        ),
    )


def _open_pull(lane: Lane, repository: str) -> pulls.Pull | None:
    """Return the lane's pull request as GitHub has it now, if it is still open."""
    if not (row := lane.pull_requests.filter(repository=repository, state=PullRequest.State.OPEN).last()):
        return None
    pull = pulls.get(GitHub(lane.project_id, repository), row.number)
    watching.take_note(lane, repository, pull)
    return pull if pull.state == PullRequest.State.OPEN else None
