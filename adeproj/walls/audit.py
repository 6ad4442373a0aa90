"""The log of every decision. Each entry's hash covers the one before it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.core.errors import Refusal
from adeproj.core.wire import iso
from adeproj.walls.models import AuditEntry, AuditHead, UnchainedEntry

SERVER = "the server"


class BrokenChain(Refusal):
    code = "broken_chain"


@dataclass(frozen=True)
class Head:
    entries: int
    hash: str


def agent_of(user: User | None) -> str:
    """No username holds a space, so none can pass for this."""
    return f"agent of {user.username}" if user else "an agent"


def digest(payload: object) -> str:
    return hashlib.sha256(json.dumps(payload, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@transaction.atomic
def record(
    project_id: UUID | None, actor: str, *, kind: str, rule: str, outcome: str, payload_hash: str, subject: object = ""
) -> None:
    """Append a decision. The log's lock is held until the commit, so a caller takes every other lock first."""
    head = _locked_head()
    about = {"kind": kind, "rule": rule, "outcome": outcome, "payload_hash": payload_hash, "subject": str(subject)}
    _extend(head, AuditEntry(at=timezone.now(), project_id=project_id, actor=actor, **about))


@transaction.atomic
def record_without_waiting(project_id: UUID | None, actor: str, **about: str) -> None:
    """Do the same for a tool call. If the lock is taken, the entry is stored beside the log, and is chained later."""
    fields = {"project_id": project_id, "actor": actor, **about}
    if head := _head_if_free():
        _extend(head, AuditEntry(at=timezone.now(), **fields))
    else:
        UnchainedEntry.objects.create(at=timezone.now(), **fields)


def sweep() -> None:
    """Chain the entries that no later writer has."""
    if UnchainedEntry.objects.exists():
        with transaction.atomic():
            if head := _head_if_free():
                _extend(head)


def _locked_head() -> AuditHead:
    return AuditHead.objects.select_for_update().get_or_create(pk=1)[0]


def _head_if_free() -> AuditHead | None:
    head = AuditHead.objects.select_for_update(skip_locked=True).first()
    return head if head or AuditHead.objects.exists() else _locked_head()


def _extend(head: AuditHead, *new: AuditEntry) -> None:
    """Append the unchained entries and then the new ones, so that a yes never comes before the call that asked."""
    rows: list[Any] = list(UnchainedEntry.objects.order_by("pk").values())
    unchained = [row.pop("id") for row in rows]
    entries = [*(AuditEntry(**row) for row in rows), *new]
    for entry in entries:
        head.sequence = entry.sequence = head.sequence + 1
        entry.previous_hash = head.hash
        head.hash = entry.hash = _hash_of(entry)
    AuditEntry.objects.bulk_create(entries, 500)
    head.save(force_update=True)
    if unchained:
        UnchainedEntry.objects.filter(pk__in=unchained).delete()


def verify(*, noted: str = "") -> Head:
    """Whoever can write to the database can chain it anew, which shows only against a hash that was `noted` before."""
    head = AuditHead.objects.first() or AuditHead()
    reached, found = Head(0, ""), not noted
    for entry in AuditEntry.objects.order_by("sequence").iterator():
        if entry.sequence != reached.entries + 1:
            raise BrokenChain(f"Entry {reached.entries + 1} of the audit log is missing.")
        ends_elsewhere = entry.sequence == head.sequence and entry.hash != head.hash
        if entry.previous_hash != reached.hash or entry.hash != _hash_of(entry) or ends_elsewhere:
            raise BrokenChain(f"Entry {entry.sequence} of the audit log was changed.")
        reached, found = Head(entry.sequence, entry.hash), found or entry.hash == noted
    if reached.entries < head.sequence:  # a running server may have added more since the head was read
        raise BrokenChain(f"The audit log ends at entry {reached.entries}, and it had {head.sequence}.")
    if not found:
        raise BrokenChain(f"No entry has the hash {noted}, so this is not the log that it was taken from.")
    return reached


def _hash_of(entry: AuditEntry) -> str:
    who = [entry.sequence, iso(entry.at), str(entry.project_id or ""), entry.actor]
    return digest([*who, entry.kind, entry.rule, entry.outcome, entry.subject, entry.payload_hash, entry.previous_hash])
