"""A person's write is made at once. An agent's goes to the send gate."""

from uuid import UUID, uuid4

from pydantic import UUID4

from adeproj.accounts.roles import Role
from adeproj.projects.access import Member, project_command
from adeproj.walls.asking import Answer, ask
from adeproj.walls.models import Draft
from linear import choices, reads
from linear.actions.reading import OfIssue
from linear.acts.issues import Body, IssueChange, IssueComment, Step, Write
from linear.api.shapes import Issue
from linear.client import Linear


class Written(Answer):
    request_id: UUID | None = None  # type: ignore[assignment]
    """An agent's draft."""


class SetState(OfIssue):
    state: reads.Name
    """Name, type or id"""


class Assign(OfIssue):
    assignee: reads.Name | None
    """Name, id, me or none"""


class WithLabel(OfIssue):
    label: reads.Name


class Comment(OfIssue):
    body: Body
    comment_id: UUID4 | None = None
    """A person's, to retry with"""


@project_command("cto.updateLinearIssueState", Role.MEMBER, slow=True)
def set_state(member: Member, args: SetState) -> Written:
    """Move a Linear issue to a state."""
    return _change(member, args, "state", args.state)


@project_command("cto.updateLinearIssueAssignee", Role.MEMBER, slow=True)
def assign(member: Member, args: Assign) -> Written:
    """Assign a Linear issue."""
    return _change(member, args, "assignee", None if args.assignee == "none" else args.assignee)


@project_command("cto.addLinearIssueLabel", Role.MEMBER, slow=True)
def add_label(member: Member, args: WithLabel) -> Written:
    """Label a Linear issue."""
    return _change(member, args, "add_label", args.label)


@project_command("cto.removeLinearIssueLabel", Role.MEMBER, slow=True)
def remove_label(member: Member, args: WithLabel) -> Written:
    """Take a label off a Linear issue."""
    return _change(member, args, "remove_label", args.label)


@project_command("cto.commentOnLinearIssue", Role.MEMBER, slow=True)
def comment(member: Member, args: Comment) -> Written:
    """Comment on a Linear issue, in Markdown."""
    issue = reads.issue(linear := Linear(member.project.pk), args.issue_id)
    return _write(member, linear, IssueComment(**_about(linear, issue), body=args.body), args.comment_id)


def _change(member: Member, args: OfIssue, step: Step, wanted: str | None) -> Written:
    issue = reads.issue(linear := Linear(member.project.pk, fresh=True), args.issue_id)
    target = choices.target_of(linear, issue, step, wanted) if wanted else None
    named = {"target_id": target.id, "target": target.name} if target else {"target_id": None, "target": "nobody"}
    return _write(member, linear, IssueChange.parse({**_about(linear, issue), "step": step, **named}))


def _about(linear: Linear, issue: Issue) -> dict[str, str]:
    return {"workspace_id": linear.credential.workspace_id, "issue_id": issue.id, "identifier": issue.identifier}


def _write(member: Member, linear: Linear, act: Write, key: UUID | None = None) -> Written:
    if member.turn_id:
        return Written(**dict(ask(member, act)))
    act.apply(linear, key or uuid4())
    return Written(status=Draft.Status.SENT, what=act.summary())
