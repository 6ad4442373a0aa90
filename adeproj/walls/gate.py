"""The send gate. `perform` is the one function through which anything leaves."""

import importlib
import logging
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.projects.access import projects_of
from adeproj.walls import audit, drafts
from adeproj.walls.acts.base import KINDS, NotSent, NotYet, hash_of
from adeproj.walls.drafts import Status
from adeproj.walls.models import Draft, Policy, Yes
from adeproj.walls.policy import FROZEN, locked_policy

logger = logging.getLogger(__name__)

FORGOTTEN_AFTER = timedelta(seconds=2)
_in_flight: set[UUID] = set()
queued = Signal()
"""With `draft`, in the transaction that lets an approved one into its queue."""


class _Stopped(Exception):
    def __init__(self, rule: str, problem: str) -> None:
        self.rule, self.problem = rule, problem


def perform(draft_id: UUID, *, is_its_turn: bool = False) -> None:
    """Send an approved draft. One of a queued kind only joins its queue, which calls again when it is its turn.

    The yes is spent, and that is on the disk, before anything is sent. So nothing is ever sent twice.
    """
    if not (claimed := _claim(draft_id, is_its_turn)):
        return
    draft, policy = claimed
    _in_flight.add(draft.pk)
    try:
        act = drafts.act_of(draft)
        if not connection.in_atomic_block:
            connection.close()  # the wait may be long, and connections are few
        ending = Status.SENT, importlib.import_module(f"{type(act).__module__}.sender").send(act, policy)
    except NotYet as refusal:
        ending = Status.APPROVED, str(refusal)
    except NotSent as refusal:
        ending = Status.HELD if draft.decided_by_id or draft.queued_at else Status.FAILED, str(refusal)
    except Exception:
        logger.exception("Draft %s got no clear answer", draft.pk)
        # A queue finds out for itself what has happened.
        ending = Status.SENDING if draft.queued_at else Status.MAYBE_SENT, "The other side gave no clear answer."
    try:
        if ending[0] != Status.SENDING:
            _record(draft, *ending)
    finally:
        _in_flight.discard(draft.pk)


@transaction.atomic
def resolve(draft: Draft, *, was_sent: bool) -> None:
    """End the doubt about a queued draft whose sender was cut off. If nothing left, its yes holds again."""
    locked_policy(draft.project_id)
    draft.refresh_from_db()
    if was_sent and draft.status != Status.SENT:
        draft.problem = ""
        drafts.move(draft, Status.SENT, audit.SERVER, "delivery")
    elif not was_sent and draft.status == Status.SENDING:
        _record(draft, Status.APPROVED, "")


def is_sending() -> bool:
    return bool(_in_flight)


def sweep() -> None:
    """Vouch for this process's sends, give up on those for which nobody does, and take up forgotten yeses.

    It also chains the audit log's last entries.
    """
    now = timezone.now()
    for draft in Draft.objects.filter(status__in=(Status.APPROVED, Status.SENDING), queued_at=None).defer("payload"):
        if draft.pk in _in_flight:
            Draft.objects.filter(pk=draft.pk, status=Status.SENDING).update(changed_at=now)
        elif draft.status == Status.APPROVED and draft.changed_at < now - FORGOTTEN_AFTER:
            drafts.wake_gate(draft.pk)
        elif draft.status == Status.SENDING and draft.changed_at < now - timedelta(seconds=settings.LEASE_SECONDS):
            _record(draft, Status.MAYBE_SENT, "The server stopped while it was sending this.")
    audit.sweep()


@transaction.atomic
def _claim(draft_id: UUID, is_its_turn: bool) -> tuple[Draft, Policy] | None:
    policy = locked_policy(Draft.objects.values_list("project", flat=True).get(pk=draft_id))
    draft = Draft.objects.get(pk=draft_id)
    if draft.status != Status.APPROVED or (draft.queued_at and not is_its_turn):
        return None
    try:
        rule, yes = _permission_for(draft, policy)
    except _Stopped as stop:
        draft.problem = stop.problem
        drafts.move(draft, Status.HELD, audit.SERVER, stop.rule)
        return None
    if KINDS[draft.kind].is_queued and not draft.queued_at:
        draft.queued_at = timezone.now()
        drafts.move(draft, Status.APPROVED, audit.SERVER, rule, outcome="queued")
        queued.send(Draft, draft=draft)
        return None
    if yes:
        yes.spent_at = timezone.now()
        yes.save(update_fields=("spent_at",))
    drafts.move(draft, Status.SENDING, audit.SERVER, rule)
    make_durable()
    return draft, policy


def _permission_for(draft: Draft, policy: Policy) -> tuple[str, Yes | None]:
    """Return the rule under which it may leave, and the person's yes if it needs one."""
    if policy.frozen:
        raise _Stopped("freeze", FROZEN)
    try:
        act = drafts.act_of(draft)
        act.check(policy)
    except Refusal as refusal:
        raise _Stopped("set-up", str(refusal)) from None
    yes = draft.yeses.filter(spent_at=None).select_related("given_by").last()
    if yes is None:
        if rule := act.standing_yes(policy):
            return rule, None
        raise _Stopped("needs-yes", "")
    if (yes.kind, yes.payload_hash) != (draft.kind, hash_of(draft.kind, draft.payload)):
        raise _Stopped("changed-since-yes", "It changed after it was approved.")
    if yes.expires_at <= (draft.queued_at or timezone.now()):
        raise _Stopped("yes-expired", "It could not be sent within an hour of its approval, so it needs a new one.")
    if not projects_of(yes.given_by, Role.MEMBER).filter(pk=draft.project_id).exists():
        raise _Stopped("rights-lost", f"{yes.given_by} approved it, but may no longer decide.")
    return "yes", yes


@transaction.atomic
def _record(sending: Draft, status: Status, problem: str) -> None:
    locked_policy(sending.project_id)
    draft = Draft.objects.get(pk=sending.pk)
    # A sender that was given up on may still turn out to know.
    if draft.status == Status.SENDING or (draft.status, status) == (Status.MAYBE_SENT, Status.SENT):
        draft.problem = storable(problem)
        if status == Status.APPROVED and draft.decided_by_id and (yes := draft.yeses.order_by("pk").last()):
            yes.spent_at = None
            yes.save(update_fields=("spent_at",))
        drafts.move(draft, status, audit.SERVER, "delivery", outcome="not_sent" if status in Draft.OPEN else "")
