"""Drafting an outward act, and a person's decision on it. Nothing here sends."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from adeproj.core.background.tasks import enqueue
from adeproj.core.errors import Conflict, Forbidden, InvalidArgument, NotFound
from adeproj.core.text import storable
from adeproj.core.wire import Json
from adeproj.projects.access import Member
from adeproj.projects.topics import announce_project
from adeproj.walls import audit
from adeproj.walls.acts.base import KINDS, Act, hash_of
from adeproj.walls.models import Draft, Policy, Yes
from adeproj.walls.policy import FROZEN, locked_policy

Status = Draft.Status
PERFORM_TASK = "walls.perform"
YES_LIFETIME = timedelta(hours=1)
MOST_HELD = 50
settled = Signal()
"""With `draft`, in the transaction that ends one on which a person decided, unless its queue reports on it."""
reviewing = Signal()
"""With `project_id`, before people read or decide its drafts. A receiver withdraws those that no longer fit."""


def act_of(draft: Draft) -> Act:
    return KINDS[draft.kind].parse(draft.payload)


def held_in(*project_ids: UUID) -> QuerySet[Draft]:
    return Draft.objects.filter(project__in=project_ids, status=Status.HELD)


def earlier_send(draft: Draft) -> Draft | None:
    """The last time that the very same thing left, or may have."""
    if KINDS[draft.kind].is_queued:  # its queue finds out what has happened, and repeats nothing
        return None
    same = Draft.objects.filter(project_id=draft.project_id, payload_hash=draft.payload_hash).exclude(pk=draft.pk)
    left = same.filter(status__in=(Status.SENDING, Status.SENT, Status.MAYBE_SENT))
    return (left if draft.status in Draft.OPEN else left.filter(changed_at__lte=draft.changed_at)).last()


@transaction.atomic
def propose(member: Member, act: Act) -> Draft:
    """An agent's request, with the rights of the member whom it works for. The same request twice is one draft."""
    policy = locked_policy(member.project.id)
    act.check(policy)
    payload = act.dump()
    fields = {"project": member.project, "payload_hash": hash_of(act.kind, payload)}
    rule = None if policy.frozen else act.standing_yes(policy)
    if twin := Draft.objects.filter(**fields, status__in=Draft.OPEN).first():
        if rule and twin.status == Status.HELD:  # a freeze was lifted, or its repository became the project's own
            twin.decided_by, twin.problem = None, ""
            move(twin, Status.APPROVED, audit.agent_of(member.user), rule)
        return twin
    for earlier in held_in(policy.pk).filter(kind=act.kind):
        if act.outdates(act_of(earlier)):
            earlier.decided_by, earlier.problem = None, ""
            move(earlier, Status.WITHDRAWN, audit.agent_of(member.user), "outdated")
    if not rule and held_in(policy.pk).count() >= MOST_HELD:
        raise Conflict(
            f"{MOST_HELD} drafts are waiting for a person already. No more are taken until some are decided."
        )
    draft = Draft(**fields, kind=act.kind, payload=payload, asked_for=member.user, turn_id=member.turn_id)
    rule_otherwise = "freeze" if policy.frozen else "needs-yes"
    move(draft, Status.APPROVED if rule else Status.HELD, audit.agent_of(member.user), rule or rule_otherwise)
    return draft


@transaction.atomic
def edit(member: Member, draft_id: UUID, payload_hash: str, changes: Json) -> Draft:
    policy, draft = _as_shown(member, draft_id, payload_hash)
    if fixed := changes.keys() - KINDS[draft.kind].editable.keys():
        raise InvalidArgument(f"A draft's {', '.join(sorted(fixed))} can't be edited.")
    act = KINDS[draft.kind].parse(draft.payload | changes)
    act.check(policy)
    if act.dump() != draft.payload:
        draft.payload, draft.payload_hash = act.dump(), hash_of(draft.kind, act.dump())
        draft.edited_by, draft.problem = member.user, ""
        move(draft, Status.HELD, member.user.username, "person", outcome="edited")
    return draft


@transaction.atomic
def decide(member: Member, draft_id: UUID, payload_hash: str, *, approve: bool, note: str = "") -> Draft:
    policy, draft = _as_shown(member, draft_id, payload_hash)
    if not member.role.includes(needed := KINDS[draft.kind].decided_by):
        raise Forbidden(f"This needs the {needed} role to decide, and yours is {member.role}.")
    draft.decided_by, draft.note, draft.problem = member.user, note.strip(), ""
    if approve:
        if policy.frozen:
            raise Conflict(FROZEN)
        act_of(draft).check(policy)
        expiry = timezone.now() + YES_LIFETIME
        Yes.objects.create(
            draft=draft, kind=draft.kind, payload_hash=payload_hash, given_by=member.user, expires_at=expiry
        )
        transaction.on_commit(lambda: wake_gate(draft.pk))
    move(draft, Status.APPROVED if approve else Status.DENIED, member.user.username, "person")
    return draft


@transaction.atomic
def withdraw(draft: Draft, reason: str, actor: str = audit.SERVER) -> bool:
    """End a draft that no longer fits, and return whether it was still waiting."""
    locked_policy(draft.project_id)
    draft.refresh_from_db()
    if draft.status not in (Status.HELD, Status.APPROVED):
        return False
    draft.problem = storable(reason)
    if not draft.queued_at:
        draft.decided_by = None
    move(draft, Status.WITHDRAWN, actor, "outdated" if actor == audit.SERVER else "person")
    return True


@transaction.atomic
def hold_again(draft: Draft, problem: str) -> None:
    """Take the yes from a draft that its queue could not carry out, so that a person can give another."""
    locked_policy(draft.project_id)
    draft.refresh_from_db()
    if draft.status in (Status.APPROVED, Status.SENDING):
        draft.problem = storable(problem)
        move(draft, Status.HELD, audit.SERVER, "delivery", outcome="not_sent")


def move(draft: Draft, status: Status, actor: str, rule: str, *, outcome: str = "") -> None:
    """The caller holds the policy's lock."""
    draft.status, draft.changed_at = status, timezone.now()
    draft.queued_at = None if status == Status.HELD else draft.queued_at
    draft.save()
    if status == Status.HELD:
        draft.yeses.filter(spent_at=None).delete()
    if status not in Draft.OPEN and draft.decided_by_id and not draft.queued_at:
        settled.send(Draft, draft=draft)
    announce_project(draft.project_id)
    about = {"kind": draft.kind, "payload_hash": draft.payload_hash, "subject": str(draft.pk)}
    audit.record(draft.project_id, actor, rule=rule, outcome=outcome or status.value, **about)


def wake_gate(draft_id: UUID) -> None:
    enqueue(PERFORM_TASK, draft_id)


def _as_shown(member: Member, draft_id: UUID, payload_hash: str) -> tuple[Policy, Draft]:
    """The draft, locked, if it still waits and reads as the person saw it."""
    policy = locked_policy(member.project.id)
    draft = Draft.objects.filter(project=member.project, pk=draft_id).first()
    if draft is None:
        raise NotFound("This project has no such draft.")
    if draft.status == Status.WITHDRAWN:
        raise Conflict(f"This draft was withdrawn. {draft.problem or 'A later one has taken its place.'}")
    if draft.status != Status.HELD:
        verb = "denied" if draft.status == Status.DENIED else "approved"
        raise Conflict(f"{draft.decided_by} has already {verb} this." if draft.decided_by else "This needed no yes.")
    if payload_hash != draft.payload_hash:
        raise Conflict("The draft has changed since you read it. Read it again.")
    return policy, draft


def check_none_waits(project_id: UUID, finds: Callable[[Any], bool]) -> None:
    """Refuse if an open draft holds the words, since a person's yes is to the draft as it stands."""
    waiting = Draft.objects.filter(project_id=project_id, status__in=Draft.OPEN)
    if any(finds(payload) for payload in waiting.values_list("payload", flat=True)):
        raise Conflict("A draft that waits to be sent holds it. Deny or edit that first.")
