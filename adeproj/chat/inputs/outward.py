"""The tools with which an agent asks the gate, and how its chat hears what came of it."""

import json
from pathlib import Path

from django.conf import settings
from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.models import Session, Turn
from adeproj.chat.tools import AfterCommit, Tool, ToolContext, tool
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.wire import Args, Json
from adeproj.environments.provisions import provision_of
from adeproj.projects.models import Membership
from adeproj.walls import drafts
from adeproj.walls.acts.email import Email
from adeproj.walls.acts.message import Message, Text
from adeproj.walls.asking import Answer
from adeproj.walls.git.pushing import ask_to_push
from adeproj.walls.models import Draft
from adeproj.walls.policy import policy_of
from adeproj.walls.shell import reading

OUTCOME = "draft_outcome"
CARRY_ON = "This is the server's report. Carry on if work remains, and draft this again only if a person asks for that."


class SendEmail(Args):
    to: list[str]
    subject: str
    body: str


class PostMessage(Args):
    text: Text


class GitPush(Args):
    remote: str | None = Field(None, max_length=1000, pattern=r"^[^\x00-\x1f]+$")
    """A remote's name, or an address."""
    branch: str | None = Field(None, max_length=250, pattern=r"^[^\x00-\x1f]+$")
    """The current one, by default."""
    force: bool = False

    def wanted(self) -> reading.Push:
        return reading.Push(remote=self.remote, source=self.branch, branch=None, force=self.force)


@tool("sendEmail")
def send_email(context: ToolContext, args: SendEmail) -> Json:
    """Draft a plain-text email. It is sent once a person has approved it."""
    return _report(Answer.of(drafts.propose(context.member(), Email.parse(args.dump()))))


@tool("postMessage")
def post_message(context: ToolContext, args: PostMessage) -> Json:
    """Draft a message for the project's chat channel. It is posted once a person has approved it."""
    member = context.member()
    return _report(Answer.of(drafts.propose(member, Message.of(args.text, policy_of(member.project.id)))))


@tool("gitPush", acts=True)
def git_push(context: ToolContext, args: GitPush) -> AfterCommit:
    """Have the server push a branch. Forcing, or any but a lane's own branch and repository, needs a person's yes."""
    return push_for(context, args.wanted())


def push_for(context: ToolContext, wanted: reading.Push) -> AfterCommit:
    def push() -> Json:
        member, lane = context.member(), context.turn.session.lane
        folder = Path(lane.path if lane else member.project.root)
        return _report(ask_to_push(member, wanted, folder, provision_of(member.project.pk).mask))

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
        news = Turn(author=least_entitled(draft), text=_news(draft), origin=OUTCOME)
        queue.add_message(eventlog.lock_session(turn.session_id), news)


def least_entitled(draft: Draft) -> User:
    """Whoever adds words to a turn steers it, so it gets no more rights than they have."""
    voices = [draft.asked_for, *filter(None, (draft.edited_by, draft.decided_by if draft.note else None))]
    owners = Membership.objects.filter(project=draft.project_id, role=Role.OWNER)
    return min(voices, key=lambda user: (owners.filter(user=user).exists(), user.is_admin))


def _report(answer: Answer) -> Json:
    return answer.model_dump(mode="json", exclude_none=True, exclude={"request_id"})


def _news(draft: Draft) -> str:
    """Its first line is what people are shown."""
    act, who = drafts.act_of(draft), draft.decided_by
    what, done = act.summary(), act.done
    headline = {
        Draft.Status.SENT: f"{f'Partly {done}' if draft.problem else done.capitalize()}, with {who}’s yes: the {what}",
        Draft.Status.MAYBE_SENT: f"May have been {done}, with {who}’s yes: the {what}",
        Draft.Status.DENIED: f"Denied by {who}, and not {done}: the {what}",
    }[Draft.Status(draft.status)]
    lines = [f"{headline}. {draft.problem}".strip()]
    if draft.edited_by:
        lines.append(f"{draft.edited_by} had edited it to: {json.dumps(draft.payload, ensure_ascii=False)}")
    if draft.note:
        lines.append(f"{who} adds: {draft.note}")
    return "\n".join([*lines, CARRY_ON])
