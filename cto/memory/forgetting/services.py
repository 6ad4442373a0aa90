"""Forgetting: the one change that leaves no copy, and can't be undone.

It is made in steps, while the project's chats start no turns. What was derived from a message goes before the message,
and the facts go last. So if it is cut off, asking again finds all that is left.
"""

from collections.abc import Collection
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Q

from adeproj.accounts.models import User
from adeproj.chat.models import Turn
from adeproj.chat.sessions import erasure
from adeproj.chat.sessions.project_chats import ProjectChatSurface
from adeproj.chat.turns import leases, queue, roster
from adeproj.commands.models import Receipt
from adeproj.core.db import locks, traces
from adeproj.core.db.steps import rewrite_in_steps, step
from adeproj.core.errors import Conflict
from adeproj.core.text import size
from adeproj.core.wire import Json
from adeproj.search import index, rebuilding
from adeproj.search.text.erasing import Eraser, words_in
from adeproj.search.text.terms import telling_words
from adeproj.walls import drafts as draft_erasure
from cto import seats
from cto.memory import archive, sources
from cto.memory.compaction import flush
from cto.memory.compaction.thread_state import ThreadState
from cto.memory.decisions import notes
from cto.memory.forgetting import copies as forget_copies
from cto.memory.forgetting import phrases
from cto.memory.forgetting.target import Forgetting, Target, chats_of, find_target
from cto.memory.search import indexing
from cto.memory.search.reindex import ensure_index
from cto.models import ArchivedLine, Fact, Seat

LEAST_WORDS_OF_A_COPY = 4
SHORTEST_TRACE = 4
QUOTING_TOOLS = ("searchMemory", "readMemory", "readToolOutput", "runAction", "getChatTranscript")


def forget(
    project_id: UUID, user: User, *, fact: Fact | None, text: str, erase_messages: bool, keep: Collection[str] = ()
) -> int:
    """Erase a fact or some words from the whole project, and return the revision that says so."""
    scope = indexing.scope_of(project_id)
    ensure_index(project_id)  # one in an old format takes no changes, and would keep the words
    with locks.exclusive(seats.long_change_lock(project_id)), locks.exclusive(leases.pause_of(project_id)):
        with step():  # it waits for a turn that is just being claimed
            erasure.check_idle(chats_of(project_id))
        seat = seats.seat_of(project_id)
        if unmended := seats.mirror_problems(seat):
            raise Conflict(f"A file could keep it, so mend or delete that first. {unmended[0]}")
        target = find_target(seat, fact=fact, text=text, keep=keep)
        draft_erasure.check_none_waits(project_id, target.said.finds)
        forget_copies.check_writable()
        with seats.mirroring_afterwards(), index.in_bulk(scope):
            revision = _erase(seat, target, user, from_sight=erase_messages)
    finish(project_id, target.phrases)
    return revision


def finish(project_id: UUID, erased: Collection[str] = ()) -> None:
    """Clear the last traces out of the index and SQLite's files, and let the chats go on."""
    archive.close_gaps(seats.seat_of(project_id))
    rebuilding.settle(indexing.scope_of(project_id))
    transaction.on_commit(lambda: _wake_chats(project_id), robust=True)
    words = {word for phrase in erased for word in telling_words(phrase).values()}
    telling = {word for word in words if size(word) >= SHORTEST_TRACE} or erased
    transaction.on_commit(lambda: traces.clear(connections[DEFAULT_DB_ALIAS], telling), robust=True)


def _erase(seat: Seat, target: Target, user: User, *, from_sight: bool) -> int:
    job = Forgetting(
        seat=seat,
        user=user,
        target=target,
        in_chats=_erasure_of(target, from_sight=from_sight),
        quoted=target.near.eraser([*target.phrases, *_derived_lines(seat, target)]),
        chats=list(chats_of(seat.pk).order_by("pk")),
    )
    phrases.remember(seat, target.phrases)
    forget_copies.erase(job)
    _erase_receipts(seat, job.quoted)
    resets = {chat.pk: erasure.reset_runtimes(chat.pk, user) for chat in job.chats}
    job.changed_chats = {chat.pk for chat in job.chats if erasure.erase_copies(chat, job.in_chats)}
    for source in sources.all_sources():
        source.erase(job)
    for chat in job.chats:  # last, since open pages then read memory again
        has_memory = chat.surface != ProjectChatSurface.name and not target.is_empty
        if (reset := resets[chat.pk]) and (chat.pk in job.changed_chats or chat.identity_key or has_memory):
            erasure.announce(reset)
            roster.changed(chat)
    return job.revision


def _derived_lines(seat: Seat, target: Target) -> list[str]:
    """What a stored reply may hold of it in other words."""
    summarized = ThreadState.parse(seat.thread_state).summary
    earlier = ArchivedLine.objects.filter(seat=seat, reason=ArchivedLine.OLD_SUMMARY).values_list("text", flat=True)
    lines = [*summarized, *earlier, *target.flushed_lines, *(row.line for row in target.journal)]
    lines += [turn.text for turn in target.sources]
    in_log = [flush.quoted_in_log(turn) for turn in target.turns if turn.text.strip()]
    noted = [note.statement for note in target.decisions]
    lines += [note.quote for note in target.decisions]
    return [*in_log, *noted, *(line for line in lines if len(words_in(line)) >= LEAST_WORDS_OF_A_COPY)]


def _erasure_of(target: Target, *, from_sight: bool) -> erasure.Erasure:
    turn_ids = {str(turn.pk) for turn in target.turns}
    keys = {
        *((indexing.FACT, str(fact.pk)) for fact in target.facts),
        *((indexing.ARCHIVE, str(row.pk)) for row in target.archived),
        *((indexing.JOURNAL, str(row.pk)) for row in target.journal),
        *((indexing.HISTORY, row.source_id) for row in target.imported),
        *((notes.KIND, str(note.pk)) for note in target.decisions),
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


def _erase_receipts(seat: Seat, quoted: Eraser) -> None:
    """An encrypted one holds only a credential, and one with no status is of a command that still runs."""
    of_project = Q(project_id__contains=str(seat.pk)) | Q(project_id__contains=seat.pk.hex)
    receipts = Receipt.objects.filter(of_project, status__gt=0).exclude(action__startswith="personalChats.")
    rewrite_in_steps(receipts, ["body"], lambda row: quoted.scrubbed(row) if isinstance(row["body"], dict) else {})


def _wake_chats(project_id: UUID) -> None:
    waiting = Turn.objects.filter(session__project=project_id, status=Turn.Status.QUEUED)
    for session_id, worker in set(waiting.values_list("session", "session__warm_on")):
        queue.wake_worker(session_id, preferred=worker)
