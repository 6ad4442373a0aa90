from typing import Literal
from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Json, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from adeproj.walls import drafts
from adeproj.walls.acts.base import card_of
from adeproj.walls.acts.cards import Card
from adeproj.walls.acts.email import Email
from adeproj.walls.acts.message import Message, Text
from adeproj.walls.classifier import work
from adeproj.walls.models import Draft
from adeproj.walls.policy import policy_of


class EarlierSend(Wire):
    at: Timestamp
    certain: bool


class OutwardRequest(Wire):
    id: UUID
    kind: str
    payload: Json
    """Exactly what would leave."""
    payload_hash: str
    card: Card
    """The payload as the pages show it."""
    status: Draft.Status
    problem: str
    already_sent: EarlierSend | None
    """The very same thing has left before."""
    asked_for: str
    """The user whose agent drafted it."""
    via: Literal["chat", "api"]
    edited_by: str | None
    decided_by: str | None
    note: str
    created_at: Timestamp
    changed_at: Timestamp

    @classmethod
    def of(cls, draft: Draft) -> "OutwardRequest":
        earlier = drafts.earlier_send(draft)
        return cls(
            **{name: getattr(draft, name) for name in ("id", "kind", "payload", "payload_hash", "status", "problem")},
            card=card_of(draft.kind, draft.payload),
            already_sent=earlier and EarlierSend(at=earlier.changed_at, certain=earlier.status == Draft.Status.SENT),
            asked_for=draft.asked_for.username,
            via="chat" if draft.turn_id else "api",
            edited_by=draft.edited_by and draft.edited_by.username,
            decided_by=draft.decided_by and draft.decided_by.username,
            note=draft.note,
            created_at=draft.created_at,
            changed_at=draft.changed_at,
        )


class ListRequests(Args):
    ended: int = Field(20, ge=0, le=200)
    """How many to give of those that have ended, beside all that are open."""


class OutwardRequests(Wire):
    requests: list[OutwardRequest]
    """The oldest first."""
    frozen: bool


class AsShown(Args):
    id: UUID
    payload_hash: str


class Decide(AsShown):
    decision: Literal["approve", "deny"]
    note: str = Field("", max_length=10_000)
    """For the agent."""


class EditRequest(AsShown):
    changes: Json
    """An email's `to`, `subject` or `body`; a message's `text`."""


class DraftMessage(Args):
    text: Text


class WorkItem(Args):
    instruction: str = Field(max_length=100_000)
    diagnosis: str = Field("", max_length=100_000)


class WorkVerdict(Wire):
    verdict: Literal["ALLOW", "DENY", "ESCALATE"]
    rule: str
    reason: str


@project_command("walls.listRequests", Role.VIEWER)
def list_requests(member: Member, args: ListRequests) -> OutwardRequests:
    """The outward acts that agents have asked for."""
    drafts.reviewing.send(Draft, project_id=member.project.pk)
    rows = Draft.objects.filter(project=member.project).select_related("asked_for", "edited_by", "decided_by")
    # The open ones are read first, so that one which ends meanwhile is not missed.
    shown = {draft.pk: draft for draft in rows.filter(status__in=Draft.OPEN)}
    shown |= {draft.pk: draft for draft in rows.exclude(status__in=Draft.OPEN).order_by("-changed_at")[: args.ended]}
    ordered = sorted(shown.values(), key=lambda draft: draft.created_at)
    return OutwardRequests(requests=[*map(OutwardRequest.of, ordered)], frozen=policy_of(member.project.id).frozen)


@project_command("walls.decide", Role.MEMBER, people_only=True)
def decide(member: Member, args: Decide) -> OutwardRequest:
    """Approve or deny a held draft, as it reads under this hash. The first decision stands."""
    approve = args.decision == "approve"
    return OutwardRequest.of(drafts.decide(member, args.id, args.payload_hash, approve=approve, note=args.note))


@project_command("walls.editRequest", Role.MEMBER, people_only=True)
def edit_request(member: Member, args: EditRequest) -> OutwardRequest:
    """Change a held draft. It stays held, under a new hash."""
    return OutwardRequest.of(drafts.edit(member, args.id, args.payload_hash, args.changes))


@project_command("walls.draftEmail", Role.MEMBER)
def draft_email(member: Member, args: Email) -> OutwardRequest:
    """Draft a plain-text email, which is held for a person's yes."""
    return OutwardRequest.of(drafts.propose(member, args))


@project_command("walls.draftMessage", Role.MEMBER)
def draft_message(member: Member, args: DraftMessage) -> OutwardRequest:
    """Draft a message for the project's webhook, which is held for a person's yes."""
    return OutwardRequest.of(drafts.propose(member, Message.of(args.text, policy_of(member.project.id))))


@project_command("walls.classifyWork", Role.VIEWER)
def classify_work(member: Member, args: WorkItem) -> WorkVerdict:
    """Whether a piece of work could be done unattended. Asking decides nothing."""
    found = work.classify(args.instruction, args.diagnosis)
    return WorkVerdict(verdict=found.verdict, rule=found.rule, reason=found.reason)
