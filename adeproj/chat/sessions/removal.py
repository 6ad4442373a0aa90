"""Deleting a chat. It is out of sight at once, and is purged once nothing runs in it any more."""

import logging

from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.attachments import store
from adeproj.chat.context import sandboxing
from adeproj.chat.models import Event, Session, ToolOutput, Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.terminals import services as terminals
from adeproj.chat.turns import queue, recovery, roster, searchable
from adeproj.commands import receipts
from adeproj.commands.models import Receipt
from adeproj.core.db.steps import batches, delete_in_steps, step

logger = logging.getLogger(__name__)

deleted = Signal()
"""Sent in the transaction that deletes a chat, with `session`."""


def delete(session: Session, user: User) -> None:
    """The caller holds the session's lock."""
    session.deleted_at = timezone.now()
    session.save(update_fields=("deleted_at",))
    recovery.interrupt(session.pk, clear_queue=True)
    for terminal in session.terminals.all():
        terminals.dispose(terminal)
    session.refresh_from_db()
    queue.run_next(session, [Turn(kind=Turn.Kind.RESET, author=user, fresh_runtime=True)])
    roster.changed(session)
    deleted.send(Session, session=session)


def sweep() -> None:
    store.drop_unsent()
    terminals.drop_ended()
    receipts.prune()
    for session in Session.objects.filter(deleted_at__isnull=False, lease_token=None).exclude(
        turns__status__in=Turn.OPEN
    ):
        try:
            _purge(session)
        except OSError:  # a process may still be writing, so the next sweep tries again
            logger.warning("Chat %s could not be purged yet", session.pk)


def _purge(session: Session) -> None:
    surface_of(session).purge(session)
    searchable.remove(session)
    _drop_recalled_copies(session)
    sandboxing.erase_home(session.pk)
    _empty_receipts(session)
    delete_in_steps(Event.objects.filter(session=session), 1000)
    delete_in_steps(ToolOutput.objects.filter(turn__session=session), 10)
    delete_in_steps(session.attachments.all(), 1)
    delete_in_steps(session.turns.all(), 50)
    Session.objects.filter(pk=session.pk).delete()


def _drop_recalled_copies(session: Session) -> None:
    """Take its words out of what the project's other chats recalled."""
    if not session.project_id:
        return
    key = str(session.pk)
    recalls = Event.objects.filter(session__project=session.project_id, type="memory_recalled").exclude(session=session)
    for batch in batches(list(recalls.filter(body__icontains=key))):
        with step():
            for event in batch:
                items = [each for each in event.body["items"] if (each["place"] or {}).get("sessionId") != key]
                Turn.objects.filter(pk=event.turn_id).update(recalled="")
                Event.objects.filter(pk=event.pk).update(body=event.body | {"items": items})


def _empty_receipts(session: Session) -> None:
    bare = {"ok": True, "result": {"sessionId": str(session.pk)}}
    quoting = Q(body__result__sessionId=str(session.pk)) | Q(body__result__item__sessionId=str(session.pk))
    paths = [f"{store.FOLDER}{key}" for key in session.attachments.values_list("pk", flat=True)]
    keys = Receipt.objects.filter(quoting | Q(body__result__path__in=paths)).values_list("pk", flat=True)
    for batch in batches(keys):
        with step():
            Receipt.objects.filter(pk__in=batch).update(body=bare)
