"""Forgetting: the one change that leaves no copy, and can't be undone.

It is made in steps, while the project's chats start no turns. What was derived from a message goes before the message,
and the facts go last. So if it is cut off, asking again finds all that is left.
"""

import time
from collections.abc import Collection
from dataclasses import astuple
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from adeproj.accounts.models import User
from adeproj.chat import erasure, leases, queue, roster
from adeproj.chat.models import Turn
from adeproj.chat.project_chats import ProjectChatSurface
from adeproj.chat.terminals import services as terminals
from adeproj.commands import progress
from adeproj.commands.models import Receipt
from adeproj.core import locks
from adeproj.core.errors import Conflict
from adeproj.core.steps import batches, rewrite_in_steps, step
from adeproj.core.wire import Json
from adeproj.search import index, rebuilding
from adeproj.search.erasing import Eraser, words_in
from adeproj.walls import erasure as draft_erasure
from cto import seats
from cto.memory import archive, flush, forget_columns, forget_copies, forget_lines, indexing, session_log, summary
from cto.memory.change import FACTS_AT_ONCE, changing
from cto.memory.forget_target import Target, chats_of, find_target
from cto.memory.thread_state import ThreadState, save_thread_state
from cto.mirror.sync import problems
from cto.models import ArchivedLine, Fact, JournalEntry, MirrorFile, Revision, Seat

LEAST_WORDS_OF_A_COPY = 4
QUOTING_TOOLS = ("searchMemory", "readMemory", "readToolOutput", "runAction", "getChatTranscript")
CHECKPOINT_TRIES, CHECKPOINT_MS = 50, 100


def forget(
    project_id: UUID, user: User, *, fact: Fact | None, text: str, erase_messages: bool, keep: Collection[str] = ()
) -> int:
    """Erase a fact or some words from the whole project, and return the revision that says so."""
    scope = indexing.scope_of(project_id)
    with locks.exclusive(seats.long_change_lock(project_id)), locks.exclusive(leases.pause_of(project_id)):
        with step():  # it waits for a turn that is just being claimed
            erasure.check_idle(chats_of(project_id))
        seat = seats.seat_of(project_id)
        if unmended := problems(seat):
            raise Conflict(f"A file could keep it, so mend or delete that first. {unmended[0]}")
        target = find_target(seat, fact=fact, text=text, keep=keep)
        draft_erasure.check_none_waits(project_id, target.said.finds)
        forget_copies.check_writable()
        with seats.mirroring_afterwards(), index.in_bulk(scope):
            revision = _erase(seat, target, user, from_sight=erase_messages)
    finish(project_id)
    return revision


def finish(project_id: UUID) -> None:
    """Clear the last traces out of the index and SQLite's log, and let the chats go on."""
    archive.close_gaps(seats.seat_of(project_id))
    rebuilding.settle(indexing.scope_of(project_id))
    transaction.on_commit(lambda: _wake_chats(project_id), robust=True)
    transaction.on_commit(_empty_write_ahead_log, robust=True)


def _erase(seat: Seat, target: Target, user: User, *, from_sight: bool) -> int:
    what = _erasure_of(target, from_sight=from_sight)
    quoted = target.near.eraser([*target.phrases, *_derived_lines(seat, target)])
    chats = list(chats_of(seat.pk).order_by("pk"))
    forget_copies.erase(seat.pk, what, quoted)
    _erase_receipts(seat, quoted)
    resets = {chat.pk: erasure.reset_runtimes(chat.pk, user) for chat in chats}
    touched = {chat.pk for chat in chats if erasure.erase_copies(chat, what)}
    _erase_derived_lines(seat, target, quoted, user)
    touched |= {chat.pk for chat in chats if erasure.erase_turns(chat, what, {turn.pk for turn in target.turns})}
    for terminal in erasure.terminals_showing(chats_of(seat.pk), target.said):
        terminals.dispose(terminal)  # its process would write the screen again
    erasure.drop_documents_holding(seat.pk, target.said)
    forget_columns.erase(seat.pk, target.said)
    _erase_imported(seat, target)
    _blot_near_facts(seat, target)
    revision = _erase_facts(seat, target, user)
    for chat in chats:  # last, since open pages then read memory again
        has_memory = chat.surface != ProjectChatSurface.name and not target.is_empty
        if (reset := resets[chat.pk]) and (chat.pk in touched or chat.identity_key or has_memory):
            erasure.announce(reset)
            roster.changed(chat)
    return revision


def _derived_lines(seat: Seat, target: Target) -> list[str]:
    """What a stored reply may hold of it in other words."""
    summarized = ThreadState.parse(seat.thread_state).summary
    earlier = ArchivedLine.objects.filter(seat=seat, reason=ArchivedLine.OLD_SUMMARY).values_list("text", flat=True)
    lines = [*summarized, *earlier, *target.flushed_lines, *(row.line for row in target.journal)]
    lines += [turn.text for turn in target.sources]
    in_log = [flush.quoted_in_log(turn) for turn in target.turns if turn.text.strip()]
    return [*in_log, *(line for line in lines if len(words_in(line)) >= LEAST_WORDS_OF_A_COPY)]


def _erasure_of(target: Target, *, from_sight: bool) -> erasure.Erasure:
    turn_ids = {str(turn.pk) for turn in target.turns}
    keys = {
        *((indexing.FACT, str(fact.pk)) for fact in target.facts),
        *((indexing.ARCHIVE, str(row.pk)) for row in target.archived),
        *((indexing.JOURNAL, str(row.pk)) for row in target.journal),
        *((indexing.HISTORY, row.source_id) for row in target.imported),
    }

    def is_copy(item: Json) -> bool:
        from_turn = (item["place"] or {}).get("turnId") in turn_ids
        return from_turn or (item["kind"], item["key"]) in keys or target.said.finds(item)

    return erasure.Erasure(
        words=target.said,
        whole_turns={turn.pk for turn in target.sources},
        quoting_tools=() if target.is_empty else QUOTING_TOOLS,
        is_recalled_copy=is_copy,
        from_sight=from_sight,
    )


def _erase_derived_lines(seat: Seat, target: Target, quoted: Eraser, user: User) -> None:
    quotes = tuple(flush.quoted_in_log(turn) for turn in target.turns)

    def rewrite(entry: Json) -> Json:
        text = entry["summary"]
        unquoted = entry | {"summary": text.partition(" Latest: ")[0] if text.endswith(quotes) else text}
        return session_log.scrubbed_entry(unquoted, quoted)

    session_log.rewrite_entries(seat, rewrite, f"{user} had something forgotten")
    with step():
        _erase_thread_state(seats.lock_seat(seat.pk), target)
    lines: list[JournalEntry | ArchivedLine] = [*target.journal, *target.archived, *_old_summaries(seat, target)]
    lines += [row for row in target.blotted if isinstance(row, ArchivedLine)]
    for batch in batches(lines):
        with step():
            forget_lines.remember(seats.lock_seat(seat.pk), batch)
    _delete(seat, JournalEntry, target.journal)
    # Those of a fact name its earlier wordings, so they stay as long as it does.
    fact_ids = {fact.pk for fact in target.facts}
    _delete(seat, ArchivedLine, [row for row in target.archived if row.fact_id not in fact_ids])
    indexing.delete(seat, _old_summaries(seat, target))


def _old_summaries(seat: Seat, target: Target) -> QuerySet[ArchivedLine]:
    lines = ArchivedLine.objects.filter(seat=seat, reason=ArchivedLine.OLD_SUMMARY, via=ArchivedLine.Via.SERVER)
    return lines if target.turns else lines.none()


def _delete(seat: Seat, table: type[ArchivedLine | JournalEntry], rows: Collection[Any]) -> None:
    for batch in batches(rows):
        indexing.delete(seat, table.objects.filter(pk__in=[row.pk for row in batch]))


def _erase_thread_state(seat: Seat, target: Target) -> None:
    """No search can tell what the model's summary makes of a message, so it is written anew."""
    state = ThreadState(
        *(
            [line for line in lines if not target.takes_from_thread_state(line)]
            for lines in astuple(ThreadState.parse(seat.thread_state))
        )
    )
    if target.turns:
        state.summary = [] if seat.summarized_through else state.summary  # or it came from elsewhere
        seat.summarized_through = 0
        seat.save(update_fields=("summarized_through",))
    if seat.thread_state:
        save_thread_state(seat, state.render(), "something was forgotten")


def _erase_imported(seat: Seat, target: Target) -> None:
    """The rows stay, so that importing the file again does not bring the words back."""
    for batch in batches(target.imported, lambda message: len(message.text), rows=100):
        for message in batch:
            words = target.said.scrubbed([message.text, message.author, message.conversation])
            message.text, message.author, message.conversation = words[0], words[1][:200], words[2][:200]
        with step():
            seats.lock_seat(seat.pk)
            for message in batch:
                message.save(update_fields=("text", "author", "conversation"))
            indexing.put(seat, [message for message in batch if not message.dropped])


def _blot_near_facts(seat: Seat, target: Target) -> None:
    """Take the words out of the facts that say something else too. No revision is made, since it would keep them."""
    for batch in batches(target.blotted, rows=FACTS_AT_ONCE):
        with step():
            seats.lock_seat(seat.pk)
            rows = [now for row in batch if (now := type(row).objects.filter(pk=row.pk).first())]
            for row in rows:
                row.text = target.said.scrubbed(row.text)
                row.save(update_fields=("text",))
            facts = [row for row in rows if isinstance(row, Fact)]
            # An archived line holds only while it reads as its fact does.
            lines = {*ArchivedLine.objects.filter(fact__in=facts), *(row for row in rows if row not in facts)}
            indexing.remove(seat, [*facts, *lines])
            indexing.put(seat, [*(fact for fact in facts if not fact.archived_because), *lines])
            seats.mark_changed(seat, seats.MEMORY_FILE, seats.ARCHIVE_FILE)


def _erase_facts(seat: Seat, target: Target, user: User) -> int:
    """Delete the facts, and last the one that was named, in the step that records the forgetting."""
    fact_ids = [fact.pk for fact in target.facts]
    history = Revision.objects.filter(seat=seat).exclude(fact__in=fact_ids[-FACTS_AT_ONCE:])
    rewrite_in_steps(history, ("before", "after"), target.said.scrubbed, at_once=20)
    for batch in batches(target.facts[:-FACTS_AT_ONCE], rows=FACTS_AT_ONCE):
        with step():
            _delete_facts(seats.lock_seat(seat.pk), batch)
    with changing(seat.pk, seats.Source.person(user)) as change:
        locked = change.seat
        _delete_facts(locked, target.facts[-FACTS_AT_ONCE:])
        locked.notes = target.said.scrubbed(locked.notes)
        indexing.put_notes(locked)
        _erase_thread_state(locked, target)  # a summary may have come in meanwhile
        indexing.delete(locked, _old_summaries(locked, target))
        index.drop_unused_authors(indexing.scope_of(seat.pk))
        MirrorFile.objects.filter(seat=locked).update(last_edit="")
        seats.mark_changed(locked, seats.IDENTITY_FILE, seats.ARCHIVE_FILE)
        summary.request_summary(seat.pk)
        change.record(None, "", "", Revision.Kind.FORGET)
        progress.save(revision=change.number)
    return change.number


def _delete_facts(seat: Seat, facts: list[Fact]) -> None:
    indexing.remove(seat, [*facts, *ArchivedLine.objects.filter(fact__in=facts)])
    Fact.objects.filter(pk__in=[fact.pk for fact in facts]).delete()


def _erase_receipts(seat: Seat, quoted: Eraser) -> None:
    """An encrypted one holds only a credential, and one with no status is of a command that still runs."""
    of_project = Q(project_id__contains=str(seat.pk)) | Q(project_id__contains=seat.pk.hex)
    receipts = Receipt.objects.filter(of_project, status__gt=0).exclude(action__startswith="personalChats.")
    rewrite_in_steps(receipts, ["body"], lambda row: quoted.scrubbed(row) if isinstance(row["body"], dict) else {})


def _wake_chats(project_id: UUID) -> None:
    waiting = Turn.objects.filter(session__project=project_id, status=Turn.Status.QUEUED)
    for session_id, worker in set(waiting.values_list("session", "session__warm_on")):
        queue.wake_worker(session_id, preferred=worker)


def _empty_write_ahead_log() -> None:
    """SQLite overwrites what is deleted, but its log keeps the old pages.

    A checkpoint holds up all writers while it waits for a reader, so it waits only a moment at a time.
    """
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MS}")
        try:
            for _ in range(CHECKPOINT_TRIES):
                if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                time.sleep(3 * CHECKPOINT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
