"""A lane's way to a pull request."""

from dataclasses import replace

from adeproj.accounts.roles import Role
from adeproj.chat import jobs
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member, admit
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane, PullRequest
from adeproj.projects.topics import announce_project
from adeproj.sandbox.repository import branches_of
from adeproj.walls import forge
from adeproj.walls.acts.pull_request import PullRequestStep
from adeproj.walls.acts.push import Push
from adeproj.walls.asking import Answer, ask
from adeproj.walls.models import Draft
from adeproj.walls.policy import policy_of
from adeproj.walls.shell import reading as shell
from cto.delegation import reports, standing
from cto.delegation.models import Delegation, Verification


def member_for(delegation: Delegation) -> Member:
    """The server acts with the rights that whoever asked has now."""
    return replace(admit(delegation.asked_by, delegation.lane.project_id, Role.MEMBER), turn_id=delegation.turn_id)


def deliver(delegation: Delegation, proof: Verification) -> None:
    """Trouble here does not change the verdict. It is reported with it."""
    lane, problem, delegation.waits_for_id = delegation.lane, "", None
    if delegation.open_pr and forge.is_ready(lane.project_id) and proof.commit != lane.landed_commit:
        try:
            if not lane.pull_requests.exists() and (carried := reports.what_it_carries(lane, proof.commit)):
                raise Conflict(f"{carried} Push {lane.base_branch} first, or open the pull request by hand.")
            answer = propose(member_for(delegation), lane, proof.commit, title=delegation.session.title)
            if answer.status == Draft.Status.HELD:
                problem, delegation.waits_for_id = f"The {answer.what} waits for a yes.", answer.request_id
        except Refusal as refusal:
            problem = f"Its pull request was not opened or updated. {refusal}"
    delegation.problem = storable(problem)
    delegation.save(update_fields=("problem", "waits_for"))


def after_decision(draft: Draft, **signal: object) -> None:
    for key in Delegation.objects.filter(waits_for=draft).values_list("pk", flat=True):
        jobs.make_due(Delegation, key)


def resume(delegation: Delegation) -> None:
    """Once a step that was held has been decided."""
    draft, proof = delegation.waits_for, standing.latest_proof(delegation)
    if draft is None or draft.status in Draft.OPEN:
        return
    was_sent = draft.status == Draft.Status.SENT
    if was_sent and draft.kind == Push.kind and proof and proof.verdict == Verification.Verdict.VERIFIED:
        deliver(delegation, proof)
    else:
        delegation.waits_for, delegation.problem = None, "" if was_sent else "Its pull request was not approved."
        delegation.save(update_fields=("problem", "waits_for"))
    announce_project(delegation.lane.project_id)


def propose(
    member: Member, lane: Lane, commit: str, *, title: str, body: str = "", draft: bool = False, to: str | None = None
) -> Answer:
    """Push the commit, and open a pull request for it. One that is open already gets the new proof as a comment."""
    own = forge.github_of(lane.project_id).repository
    branch = reading.current_branch(folder := reading.checkout_of(lane))
    if lane.is_primary or not branch.startswith(str(branches_of(folder))):
        raise Conflict(f"The lane {lane} is not on a branch of its own.")
    if reading.fork_point(lane, commit) == commit:
        raise Conflict(f"The lane {lane} has no commit that {lane.base_branch} lacks.")
    address = forge.own_repositories(policy_of(lane.project_id))[own]
    wanted = shell.Push(remote=address, source=commit, branch=branch, force=False)
    pushed = ask(member, Push.of(wanted, folder, provision_of(lane.project_id).mask))
    if pushed.status != Draft.Status.SENT:
        return pushed
    proof, repository = standing.proof_of(lane, commit), (to or own).lower()
    body = f"{body}\n\n{reports.for_pull_request(proof) if proof else ''}".strip()
    if pull := lane.pull_requests.filter(repository=repository, state=PullRequest.State.OPEN).last():
        comment = PullRequestStep(step="comment", repository=repository, number=pull.number, body=body)
        return ask(member, comment) if body else pushed
    where = {"repository": repository, "head": f"{own.partition('/')[0]}:{branch}", "base": lane.base_branch}
    return ask(
        member,
        PullRequestStep.parse(
            {"step": "open", "lane_id": lane.pk, "title": title, "body": body, "draft": draft, **where}
        ),
    )
