"""Erasing from a chat. Its turns are what models and the index read, and its events are what people see."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from uuid import UUID

from django.db.models import Q, QuerySet

from adeproj.accounts.models import User
from adeproj.chat.attachments import documents
from adeproj.chat.attachments.sniffing import TEXT
from adeproj.chat.attachments.store import key_of
from adeproj.chat.models import Attachment, Event, PendingInput, Session, Terminal, ToolOutput, Turn
from adeproj.chat.terminals.screen import View
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import TranscriptErased
from adeproj.chat.turns import queue, searchable
from adeproj.core.db.steps import batches, delete_in_steps, rewrite_in_steps, step
from adeproj.core.errors import Conflict
from adeproj.core.wire import Json
from adeproj.search.text.erasing import ERASED, Eraser

_NOT_PROSE = frozenset(
    "type role kind id itemId steerId turnId sessionId key at tool status turnStatus deliveryState resolution origin "  # noqa: SIM905
    "author provider model noticeKind errorInfo trigger reason replaces retryAt wall".split()
)
DROPPED_RESULT = "[This result was dropped when something was forgotten.]"
COPIES = ("tool_call", "tool_result", "memory_recalled", "error")
"""The events that are erased even if people keep the messages."""
TURN_COLUMNS = ("text", "attachments", "recalled", "answer")
CARD_COLUMNS = ("description", "scope", "card", "answer")
EVENT_WEIGHT = 400
"""As many characters take as long to write as one more row."""
_DELTAS = ("text", "reasoning")


@dataclass(frozen=True, kw_only=True)
class Erasure:
    words: Eraser
    whole_turns: Collection[UUID]
    quoting_tools: Collection[str]
    """All their results go, since they may hold it in any words."""
    is_recalled_copy: Callable[[Json], bool]
    from_sight: bool
    """People no longer see the words either."""


class _Everything(Eraser):
    def _scrubbed_text(self, text: str) -> str:
        return ERASED if text else text


_EVERYTHING = _Everything([])


def check_idle(chats: QuerySet[Session]) -> None:
    running = Turn.objects.filter(session__in=chats, status=Turn.Status.RUNNING, kind=Turn.Kind.MESSAGE)
    if turn := running.select_related("session").first():
        raise Conflict(
            f"An answer is being written in “{turn.session}”, which could repeat it. Wait for that, or stop it."
        )


def reset_runtimes(session_id: UUID, author: User) -> Turn | None:
    """Have the runtimes drop their own sessions, warm processes and homes, before any other turn of the chat."""
    with step():
        if not Session.objects.filter(pk=session_id).update(resume_token=""):
            return None
        reset = Turn(kind=Turn.Kind.RESET, author=author, fresh_runtime=True)
        queue.run_next(eventlog.lock_session(session_id), [reset])
    return reset


def announce(reset: Turn) -> None:
    """Say in the chat that something was forgotten, which makes its open pages load it again."""
    with step():
        if Session.objects.filter(pk=reset.session_id).exists():
            eventlog.append(
                eventlog.lock_session(reset.session_id), reset, [TranscriptErased(author=reset.author_name)]
            )


def erase_copies(session: Session, erasure: Erasure) -> bool:
    """Erase from the chat's events, tools' outputs and cards, in steps. Tell whether any held something."""
    quoting = session.events.filter(type="tool_call", body__tool__in=list(erasure.quoting_tools)).values("turn")
    outputs = ToolOutput.objects.filter(turn__session=session)
    delete_in_steps(outputs.filter(Q(turn__in=erasure.whole_turns) | Q(turn__in=quoting)), 10)
    cards = PendingInput.objects.filter(turn__session=session)
    changes = [
        rewrite_in_steps(outputs, ["text"], lambda row: {"text": erasure.words.scrubbed(row["text"])}, 10),
        rewrite_in_steps(cards, ["turn_id", *CARD_COLUMNS], partial(scrubbed_card, erasure=erasure)),
        _erase_events(session, erasure),
    ]
    return any(changes)


def erase_turns(session: Session, erasure: Erasure, also_index: Collection[UUID] = ()) -> bool:
    """Erase from the turns and their documents, in steps. Tell whether any held something."""
    whole = session.turns.filter(pk__in=erasure.whole_turns).values_list("attachments", flat=True)
    # What an image shows can't be searched for, so it goes only with its whole message.
    delete_in_steps(session.attachments.filter(pk__in=[key_of(each["path"]) for refs in whole for each in refs]), 1)
    rewrite = partial(scrubbed_turn, erasure=erasure)
    rows = session.turns.values("id", *TURN_COLUMNS).iterator(50)
    edits = [(row["id"], new) for row in rows if (row | (new := rewrite(row))) != row or row["id"] in also_index]
    for batch in batches(edits, lambda edit: len(str(edit[1])), rows=25):
        with step():
            if Session.objects.filter(pk=session.pk).exists():
                _replace_turns(eventlog.lock_session(session.pk), dict(batch), erasure)
    return bool(edits)


def _replace_turns(session: Session, values: dict[UUID, Json], erasure: Erasure) -> None:
    """A message that still waits may have been edited since it was read."""
    turns = session.turns.filter(pk__in=values)
    for row in turns.values("id", "status", *TURN_COLUMNS):
        scrubbed = values[row["id"]] if row["status"] in Turn.RAN else scrubbed_turn(row, erasure)
        turns.filter(pk=row["id"]).update(**scrubbed)
    changed = session.turns.filter(Q(pk__in=values) | Q(steered_by__in=list(values)))
    searchable.index_again(session, changed, erasure.words)
    # The model's summary may hold it in any words. The next compaction writes a new one.
    Session.objects.filter(pk=session.pk).update(summary="", summarized_before=0)


def scrubbed_turn(row: Json, erasure: Erasure) -> Json:
    if row["id"] in erasure.whole_turns:
        return {"text": ERASED, "attachments": [], "recalled": "", "answer": []}
    return {
        "text": erasure.words.scrubbed(row["text"]),
        "attachments": _renamed(row["attachments"], erasure.words),
        "recalled": "",
        "answer": [_scrubbed_message(message, erasure) for message in row["answer"]],
    }


def scrubbed_card(row: Json, erasure: Erasure) -> Json:
    eraser = _EVERYTHING if row["turn_id"] in erasure.whole_turns else erasure.words
    scrubbed: Json = eraser.scrubbed({name: row[name] for name in CARD_COLUMNS}, sparing=_NOT_PROSE)
    return scrubbed


def terminals_showing(chats: QuerySet[Session], words: Eraser) -> list[Terminal]:
    terminals = Terminal.objects.filter(session__in=chats).select_related("session")
    return [each for each in terminals.iterator(10) if is_shown(words, each.screen, each.scrollback)]


def is_shown(words: Eraser, screen: Json | None, scrollback: list[list[Json]]) -> bool:
    """A long line is wrapped in the middle of a word, so the screen is read without its line breaks too."""
    text = View(screen=screen, scrollback=scrollback).as_text()
    return words.finds([text, text.replace("\n", "")])


def turns_with_files_holding(session: Session, words: Eraser) -> set[UUID]:
    files = Attachment.objects.filter(session=session).values_list("pk", "text", "filename")
    keys = {key for key, text, filename in files.iterator(5) if words.finds([text, filename])}
    sent = session.turns.values_list("pk", "attachments") if keys else ()
    return {turn_id for turn_id, refs in sent if any(key_of(each["path"]) in keys for each in refs)}


def drop_documents_holding(project_id: UUID, words: Eraser) -> None:
    """Drop the files of documents that hold the words, since only their text can be blotted out."""
    rows = Attachment.objects.filter(project=project_id).exclude(original=b"").exclude(text="")
    for key in list(rows.values_list("pk", flat=True)):
        row = rows.filter(pk=key).first()
        if row and documents.holds(bytes(row.original), row.text, words.finds):
            with step():
                rows.filter(pk=key).update(original=b"", media_type=TEXT)


def _renamed(refs: list[Json], words: Eraser) -> list[Json]:
    """Their other fields say where the files are."""
    return [each | {"filename": words.scrubbed(each["filename"])} for each in refs]


def _scrubbed_message(message: Json, erasure: Erasure) -> Json:
    uses = {"toolUses": [_scrubbed_call(use, erasure) for use in message["toolUses"]]} if "toolUses" in message else {}
    return message | {"text": erasure.words.scrubbed(message["text"])} | uses


def _scrubbed_call(body: Json, erasure: Erasure) -> Json:
    quotes = "result" in body and body["tool"] in erasure.quoting_tools
    return _scrubbed(body, erasure.words) | ({"result": DROPPED_RESULT} if quotes else {})


def _scrubbed(body: Json, eraser: Eraser) -> Json:
    """A tool's arguments are the model's own, so no field of them is spared."""
    scrubbed: Json = eraser.scrubbed(body, sparing=_NOT_PROSE)
    return scrubbed | {name: eraser.scrubbed(body[name]) for name in ("args", "detail") if name in body}


def _erase_events(session: Session, erasure: Erasure) -> bool:
    events = session.events.all() if erasure.from_sight else session.events.filter(type__in=COPIES)
    items = list(changed_events(events.order_by("turn", "type", "item_id", "sequence").iterator(), erasure))
    # An item's deltas change together, or a crash could leave half a phrase, which no repeat would find.
    for batch in batches(items, lambda item: sum(EVENT_WEIGHT + len(str(event.body)) for event in item)):
        with step():
            for event in chain.from_iterable(batch):
                Event.objects.filter(pk=event.pk).update(body=event.body)
    return bool(items)


def changed_events(events: Iterable[Event], erasure: Erasure) -> Iterator[list[Event]]:
    """Yield each item's events that change, with their new bodies. The events come by turn, type, item and sequence."""
    for (_, kind, item_id), group in groupby(events, key=lambda event: (event.turn_id, event.type, event.item_id)):
        rows = list(group)
        bodies = _joined_deltas(rows, erasure) if kind in _DELTAS and item_id else [_body(row, erasure) for row in rows]
        if changed := [Event(pk=row.pk, body=body) for row, body in zip(rows, bodies, strict=True) if body != row.body]:
            yield changed


def _body(event: Event, erasure: Erasure) -> Json:
    if event.type == "memory_recalled":
        return {**event.body, "items": [item for item in event.body["items"] if not erasure.is_recalled_copy(item)]}
    if event.turn_id in erasure.whole_turns:
        return _scrubbed(event.body, _EVERYTHING) | ({"attachments": []} if "attachments" in event.body else {})
    files = {"attachments": _renamed(refs, erasure.words)} if (refs := event.body.get("attachments")) else {}
    return _scrubbed_call(event.body, erasure) | files


def _joined_deltas(deltas: list[Event], erasure: Erasure) -> list[Json]:
    """A phrase may span several. Only the stretch that differs is rewritten, and its first delta takes the text."""
    text = "".join(delta.body["text"] for delta in deltas)
    scrubbed = ERASED if deltas[0].turn_id in erasure.whole_turns else erasure.words.scrubbed(text)
    bodies = [delta.body for delta in deltas]
    if scrubbed == text:
        return bodies
    first, last, start, end = 0, len(bodies) - 1, 0, len(scrubbed)
    while first < last and scrubbed.startswith(bodies[first]["text"], start):
        start += len(bodies[first]["text"])
        first += 1
    while last > first and scrubbed.endswith(bodies[last]["text"], start, end):
        end -= len(bodies[last]["text"])
        last -= 1
    emptied = [body | {"text": ""} for body in bodies[first + 1 : last + 1]]
    return [*bodies[:first], bodies[first] | {"text": scrubbed[start:end]}, *emptied, *bodies[last + 1 :]]
