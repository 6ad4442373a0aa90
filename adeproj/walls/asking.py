"""Asking the gate: what needs no yes is done at once, and the rest is held."""

from uuid import UUID

from adeproj.core.errors import Refusal
from adeproj.core.wire import Wire, iso
from adeproj.projects.access import Member
from adeproj.walls import drafts, gate
from adeproj.walls.acts.base import Act
from adeproj.walls.models import Draft
from adeproj.walls.policy import FROZEN, policy_of

HELD = "Nothing has left. It is held for a person's yes, and you will be told what they decide. Don't ask again."

QUEUED = "It waits its turn in the queue, and you will be told how it ends. Don't ask again."


class Answer(Wire):
    status: Draft.Status
    what: str
    request_id: UUID
    """As in `walls.listRequests`."""
    note: str | None = None
    already_sent: dict[str, object] | None = None

    @classmethod
    def of(cls, draft: Draft) -> "Answer":
        answer = cls(status=Draft.Status(draft.status), what=drafts.act_of(draft).summary(), request_id=draft.pk)
        if draft.status == Draft.Status.HELD:
            answer.note = f"{FROZEN} {HELD}" if policy_of(draft.project_id).frozen else HELD
            if earlier := drafts.earlier_send(draft):
                answer.already_sent = {"at": iso(earlier.changed_at), "certain": earlier.status == Draft.Status.SENT}
        elif draft.status == Draft.Status.APPROVED and draft.queued_at:
            answer.note = QUEUED
        return answer


def ask(member: Member, act: Act) -> Answer:
    """It may wait on the network, so it must run in no transaction."""
    draft = drafts.propose(member, act)
    if not draft.decided_by_id:
        gate.perform(draft.pk)
    draft.refresh_from_db()
    if draft.status in (Draft.Status.FAILED, Draft.Status.MAYBE_SENT):
        raise Refusal(draft.problem)
    return Answer.of(draft)
