"""The send gate. `perform` is the one function through which anything leaves."""

import importlib
import logging
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.core.durability import make_durable
from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.projects.access import projects_of
from adeproj.walls import audit, drafts
from adeproj.walls.acts.base import NotSent, hash_of
from adeproj.walls.drafts import Status
from adeproj.walls.models import Draft, Policy
from adeproj.walls.policy import FROZEN, locked_policy

logger = logging.getLogger(__name__)

FORGOTTEN_AFTER = timedelta(seconds=2)
_in_flight: set[UUID] = set()


class _Stopped(Exception):
    def __init__(self, rule: str, problem: str) -> None:
        self.rule, self.problem = rule, problem


def perform(draft_id: UUID) -> None:
    """The yes is spent, and that is on the disk, before anything is sent. So nothing is ever sent twice."""
    if not (claimed := _claim(draft_id)):
        return
    draft, policy = claimed
    _in_flight.add(draft.pk)
    try:
        act = drafts.act_of(draft)
        if not connection.in_atomic_block:
            connection.close()  # the wait may be long, and connections are few
        ending = Status.SENT, importlib.import_module(act.sender).send(act, policy)
    except NotSent as refusal:
        ending = Status.HELD if draft.decided_by_id else Status.FAILED, str(refusal)
    except Exception:
        logger.exception("Draft %s got no clear answer", draft.pk)
        ending = Status.MAYBE_SENT, "The other side gave no clear answer."
    try:
        _record(draft, *ending)
    finally:
        _in_flight.discard(draft.pk)


def is_sending() -> bool:
    return bool(_in_flight)


def sweep() -> None:
    """Vouch for this process's sends, give up on those for which nobody does, and take up forgotten yeses."""
    now = timezone.now()
    for draft in Draft.objects.filter(status__in=(Status.APPROVED, Status.SENDING)).defer("payload"):
        if draft.pk in _in_flight:
            Draft.objects.filter(pk=draft.pk, status=Status.SENDING).update(changed_at=now)
        elif draft.status == Status.APPROVED and draft.changed_at < now - FORGOTTEN_AFTER:
            drafts.wake_gate(draft.pk)
        elif draft.status == Status.SENDING and draft.changed_at < now - timedelta(seconds=settings.LEASE_SECONDS):
            _record(draft, Status.MAYBE_SENT, "The server stopped while it was sending this.")


@transaction.atomic
def _claim(draft_id: UUID) -> tuple[Draft, Policy] | None:
    policy = locked_policy(Draft.objects.values_list("project", flat=True).get(pk=draft_id))
    draft = Draft.objects.get(pk=draft_id)
    if draft.status != Status.APPROVED:
        return None
    try:
        rule = _spend_yes(draft, policy)
    except _Stopped as stop:
        draft.problem = stop.problem
        drafts.move(draft, Status.HELD, audit.SERVER, stop.rule)
        return None
    drafts.move(draft, Status.SENDING, audit.SERVER, rule)
    make_durable()
    return draft, policy


def _spend_yes(draft: Draft, policy: Policy) -> str:
    """Gives the rule under which it may leave."""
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
            return rule
        raise _Stopped("needs-yes", "")
    if (yes.kind, yes.payload_hash) != (draft.kind, hash_of(draft.kind, act.dump())):
        raise _Stopped("changed-since-yes", "It changed after it was approved.")
    if yes.expires_at <= timezone.now():
        raise _Stopped("yes-expired", "It could not be sent within an hour of its approval, so it needs a new one.")
    if not projects_of(yes.given_by, Role.MEMBER).filter(pk=draft.project_id).exists():
        raise _Stopped("rights-lost", f"{yes.given_by} approved it, but may no longer decide.")
    yes.spent_at = timezone.now()
    yes.save(update_fields=("spent_at",))
    return "yes"


@transaction.atomic
def _record(sending: Draft, status: Status, problem: str) -> None:
    locked_policy(sending.project_id)
    draft = Draft.objects.get(pk=sending.pk)
    # A sender that was given up on may still turn out to know.
    if draft.status == Status.SENDING or (draft.status, status) == (Status.MAYBE_SENT, Status.SENT):
        draft.problem = storable(problem)
        drafts.move(draft, status, audit.SERVER, "delivery", outcome="not_sent" if status == Status.HELD else "")
