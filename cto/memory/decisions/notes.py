"""Noted decisions: indexing them, keeping one as a fact, dismissing and deleting."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from adeproj.accounts.models import User
from adeproj.chat.models import Session
from adeproj.core.db.steps import batches, step
from adeproj.core.errors import Conflict, NotFound
from adeproj.search import index
from adeproj.search.index import Document
from cto import seats
from cto.memory.decisions import marks
from cto.memory.facts.change import changing
from cto.memory.search import indexing
from cto.models import Fact, NotedDecision, Seat

KIND = "decision"


def document_of(note: NotedDecision) -> Document:
    text = f"{note.topic}: {note.statement}" if note.topic else note.statement
    if note.quote != note.statement:
        text += f"\nSaid as: “{note.quote}”"
    return Document(kind=KIND, key=str(note.pk), text=text, at=note.said_at, author=note.author)


def announce(seat: Seat, changed: list[NotedDecision]) -> None:
    """Bring the index, the marks and open pages up to date with these notes. The caller holds the seat's lock."""
    if not changed:
        return
    scope = indexing.scope_of(seat.pk)
    index.remove(scope, KIND, [str(note.pk) for note in changed if note.dismissed])
    index.put(scope, [document_of(note) for note in changed if not note.dismissed])
    with_replaced = [*changed, *(note.replaces for note in changed if note.replaces)]
    marks.refresh(seat, {note.statement for note in with_replaced}, new_notes=[note.pk for note in changed])
    seats.tell_pages(seat)


def fact_replaced_by(note: NotedDecision) -> Fact | None:
    """Return the fact that keeping a note would correct. It may be linked to a note that this one replaces."""
    each: NotedDecision | None = note
    while each:
        for fact in (each.kept_as, each.replaces_fact):
            if fact and fact.archived_because in Fact.STANDING:
                return fact
        each = each.replaces
    return None


def keep(project_id: UUID, note_id: int, user: User) -> None:
    """Save a note as a fact, in place of the fact that it replaces."""
    source = seats.Source(Fact.Via.PERSON, user, _note_in(project_id, note_id).turn)
    with changing(project_id, source) as change:
        note = _note_in(project_id, note_id)
        if note.dismissed:
            raise Conflict("This decision has been dismissed. Restore it first.")
        if note.overruled_by:
            raise Conflict(f"This decision has been overruled. What holds now is: “{note.overruled_by}”")
        if note.is_kept:
            return
        replaced = fact_replaced_by(note)
        note.kept_as = change.correct(replaced, note.statement) if replaced else change.add(note.statement)
        note.save(update_fields=("kept_as",))
        seats.tell_pages(change.seat)


@transaction.atomic
def set_dismissed(project_id: UUID, note_id: int, *, dismissed: bool) -> None:
    """Take a note out of search and recall, or bring it back. While it is dismissed, it overrules nothing."""
    seat = seats.lock_seat(project_id)
    note = _note_in(project_id, note_id)
    if dismissed and note.is_kept:
        raise Conflict("This decision has been kept as a fact. Archive the fact first.")
    note.dismissed = dismissed
    note.save(update_fields=("dismissed",))
    announce(seat, [note])


def delete(project_id: UUID, notes: QuerySet[NotedDecision]) -> None:
    """Delete notes in steps, each together with the marks that quote them."""
    for keys in batches(list(notes.values_list("pk", flat=True))):
        with step():
            seat = seats.lock_seat(project_id)
            index.remove(indexing.scope_of(project_id), KIND, [str(key) for key in keys])
            for key in keys:
                going = NotedDecision.objects.filter(pk=key)
                NotedDecision.objects.filter(replaces=key).update(replaces=going.values("replaces")[:1])
                going.delete()
            marks.refresh(seat)
            seats.tell_pages(seat)


def on_chat_deleted(session: Session, **signal: object) -> None:
    """Delete the notes from a chat. Under the seat's lock, a call that is in flight can't add one unseen."""
    if session.project_id:
        seats.lock_seat(session.project_id)
        delete(session.project_id, NotedDecision.objects.filter(turn__session=session))


def _note_in(project_id: UUID, note_id: int) -> NotedDecision:
    if note := NotedDecision.objects.filter(seat=project_id, pk=note_id).first():
        return note
    raise NotFound("This project has no such noted decision.")
