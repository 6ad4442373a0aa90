"""The tools with which an agent asks the gate, and how its chat hears what came of it."""

import json
from pathlib import Path

from django.conf import settings
from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat import eventlog, queue
from adeproj.chat.models import Session, Turn
from adeproj.chat.tools import AfterCommit, Tool, ToolContext, tool
from adeproj.core.errors import Refusal
from adeproj.core.wire import Args, Json, iso
from adeproj.projects.access import Member, admit
from adeproj.projects.models import Membership
from adeproj.walls import drafts, gate
from adeproj.walls.acts.email import Email
from adeproj.walls.acts.message import Message, Text
from adeproj.walls.acts.push import Push
from adeproj.walls.models import Draft
from adeproj.walls.policy import FROZEN, policy_of
from adeproj.walls.shell import reading

OUTCOME = "draft_outcome"
HELD = "Nothing has left. It is held for a person's yes, and you will be told what they decide. Don't ask again."
CARRY_ON = "This is the server's report. Carry on if work remains, and draft this again only if a person asks for that."


class SendEmail(Args):
    to: list[str]
    subject: str
    body: str


class PostMessage(Args):
    text: Text


class GitPush(Args):
    remote: str | None = Field(None, pattern=r"^[^\x00-\x1f]+$")
    """A remote's name, or an address."""
    branch: str | None = Field(None, pattern=r"^[^\x00-\x1f]+$")
    """The current one, by default."""
    force: bool = False


@tool("sendEmail")
def send_email(context: ToolContext, args: SendEmail) -> Json:
    """Draft a plain-text email. It is sent once a person has approved it."""
    return _report(drafts.propose(_member(context), Email.parse(args.dump()), context.turn.id))


@tool("postMessage")
def post_message(context: ToolContext, args: PostMessage) -> Json:
    """Draft a message for the project's chat channel. It is posted once a person has approved it."""
    member = _member(context)
    return _report(drafts.propose(member, Message.of(args.text, policy_of(member.project.id)), context.turn.id))


@tool("gitPush", acts=True)
def git_push(context: ToolContext, args: GitPush) -> AfterCommit:
    """Have the server push a branch. Forcing, or a repository that is not the project's own, needs a person's yes."""
    return push_for(context, reading.Push(remote=args.remote, source=args.branch, branch=None, force=args.force))


def push_for(context: ToolContext, wanted: reading.Push) -> AfterCommit:
    def push() -> Json:
        member, lane = _member(context), context.turn.session.lane
        draft = drafts.propose(
            member, Push.of(wanted, Path(lane.path if lane else member.project.root)), context.turn.id
        )
        if not draft.decided_by_id:
            gate.perform(draft.pk)
        draft.refresh_from_db()
        if draft.status in (Draft.Status.FAILED, Draft.Status.MAYBE_SENT):
            raise Refusal(draft.problem)
        return _report(draft)

    return AfterCommit(push)


def tools_for(session: Session) -> list[Tool]:
    """Only those that can work."""
    if session.project_id is None:
        return []
    policy = policy_of(session.project_id)
    offered = ((send_email, settings.EMAIL_URL), (post_message, policy.sealed_webhook), (git_push, policy.own_remotes))
    return [each for each, set_up in offered if set_up]


def tell_chat(draft: Draft, **signal: object) -> None:
    """As a turn, so that the outcome is in the transcript, the journal and the index, and the agent can go on."""
    if turn := Turn.objects.filter(pk=draft.turn_id).first() if draft.turn_id else None:
        news = Turn(author=_least_entitled(draft), text=_news(draft), origin=OUTCOME)
        queue.add_message(eventlog.lock_session(turn.session_id), news)


def _least_entitled(draft: Draft) -> User:
    """Whoever adds words to a turn steers it, so it gets no more rights than they have."""
    voices = [draft.asked_for, *filter(None, (draft.edited_by, draft.decided_by if draft.note else None))]
    owners = Membership.objects.filter(project=draft.project_id, role=Role.OWNER)
    return min(voices, key=lambda user: (owners.filter(user=user).exists(), user.is_admin))


def _member(context: ToolContext) -> Member:
    assert context.turn.author is not None
    return admit(context.turn.author, context.turn.session.project_id, Role.MEMBER)


def _report(draft: Draft) -> Json:
    report: Json = {"status": draft.status, "what": drafts.act_of(draft).summary()}
    if draft.status == Draft.Status.HELD:
        report["note"] = f"{FROZEN} {HELD}" if policy_of(draft.project_id).frozen else HELD
        if earlier := drafts.earlier_send(draft):
            report["alreadySent"] = {"at": iso(earlier.changed_at), "certain": earlier.status == Draft.Status.SENT}
    return report


def _news(draft: Draft) -> str:
    """Its first line is what people are shown."""
    what, who = drafts.act_of(draft).summary(), draft.decided_by
    headline = {
        Draft.Status.SENT: f"{'Partly sent' if draft.problem else 'Sent'}, with {who}’s yes: the {what}",
        Draft.Status.MAYBE_SENT: f"May have been sent, with {who}’s yes: the {what}",
        Draft.Status.DENIED: f"Denied by {who}, and not sent: the {what}",
    }[Draft.Status(draft.status)]
    lines = [f"{headline}. {draft.problem}".strip()]
    if draft.edited_by:
        lines.append(f"{draft.edited_by} had edited it to: {json.dumps(draft.payload, ensure_ascii=False)}")
    if draft.note:
        lines.append(f"{who} adds: {draft.note}")
    return "\n".join([*lines, CARRY_ON])
