"""Erasing from a chat. Its turns are what models and the index read, and its events are what people see."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from django.db.models import Q, QuerySet

from adeproj.accounts.models import User
from adeproj.chat import eventlog, queue
from adeproj.chat.attachments.store import key_of
from adeproj.chat.events import TranscriptErased
from adeproj.chat.models import Attachment, Event, PendingInput, Session, ToolOutput, Turn
from adeproj.core.errors import Conflict
from adeproj.core.wire import Json
from adeproj.search.erasing import ERASED, Eraser

_NOT_PROSE = frozenset(
    "type role kind id itemId steerId turnId sessionId key at tool status turnStatus deliveryState resolution origin "  # noqa: SIM905
    "author provider model noticeKind errorInfo trigger reason replaces retryAt wall".split()
)
DROPPED_RESULT = "[This result was dropped when something was forgotten.]"
_COPIES = ("tool_call", "tool_result", "memory_recalled")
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


def erase(session: Session, erasure: Erasure, author: User) -> None:
    """The caller holds the session's lock."""
    if session.turns.filter(status=Turn.Status.RUNNING, kind=Turn.Kind.MESSAGE).exists():
        raise Conflict(f"An answer is being written in “{session}”, which could repeat it. Wait for that, or stop it.")
    _erase_attachments(session, erasure)
    _erase_schedules(session, erasure.words)
    _erase_turns(session, erasure)
    _erase_events(session, erasure)
    session.resume_token = ""
    session.save(update_fields=("resume_token",))
    reset = Turn(kind=Turn.Kind.RESET, author=author, fresh_runtime=True)
    queue.run_next(session, [reset])
    eventlog.append(session, reset, [TranscriptErased(author=author.username)])


def erase_from_files(files: QuerySet[Attachment], words: Eraser) -> None:
    for key, text, filename in _holding(files, words):
        files.filter(pk=key).update(text=words.scrubbed(text), filename=words.scrubbed(filename)[:200])


def turns_with_files_holding(session: Session, words: Eraser) -> set[UUID]:
    keys = {key for key, _, _ in _holding(session.attachments.all(), words)}
    sent = session.turns.values_list("pk", "attachments") if keys else ()
    return {turn_id for turn_id, refs in sent if any(key_of(each["path"]) in keys for each in refs)}


def _holding(files: QuerySet[Attachment], words: Eraser) -> Iterator[tuple[UUID, str, str]]:
    rows = files.values_list("pk", "text", "filename").iterator(5)
    return ((key, text, filename) for key, text, filename in rows if words.finds([text, filename]))


def _erase_attachments(session: Session, erasure: Erasure) -> None:
    """What an image shows can't be searched for, so it goes only with its whole message."""
    whole = session.turns.filter(pk__in=erasure.whole_turns).values_list("attachments", flat=True)
    session.attachments.filter(pk__in=[key_of(each["path"]) for refs in whole for each in refs]).delete()
    erase_from_files(session.attachments.all(), erasure.words)


def _erase_schedules(session: Session, words: Eraser) -> None:
    """Or the next one to be sent would bring the words back."""
    for key, prompt, reason in list(session.schedules.values_list("pk", "prompt", "reason")):
        if words.finds([prompt, reason]):
            session.schedules.filter(pk=key).update(prompt=words.scrubbed(prompt), reason=words.scrubbed(reason)[:200])


def _renamed(refs: list[Json], words: Eraser) -> list[Json]:
    """Their other fields say where the files are."""
    return [each | {"filename": words.scrubbed(each["filename"])} for each in refs]


def _erase_turns(session: Session, erasure: Erasure) -> None:
    session.turns.exclude(recalled="").update(recalled="")
    session.turns.filter(pk__in=erasure.whole_turns).update(text=ERASED, answer=[], attachments=[])
    for turn in list(session.turns.values("pk", "text", "attachments", "answer")):
        scrubbed = {
            "text": erasure.words.scrubbed(turn["text"]),
            "attachments": _renamed(turn["attachments"], erasure.words),
            "answer": [_scrubbed_message(message, erasure) for message in turn["answer"]],
        }
        if {**turn, **scrubbed} != turn:
            Turn.objects.filter(pk=turn["pk"]).update(**scrubbed)
    quoting = session.events.filter(type="tool_call", body__tool__in=list(erasure.quoting_tools)).values("turn")
    ToolOutput.objects.filter(Q(turn__in=erasure.whole_turns) | Q(turn__in=quoting)).delete()
    for output in ToolOutput.objects.filter(turn__session=session).iterator(20):
        if (text := erasure.words.scrubbed(output.text)) != output.text:
            ToolOutput.objects.filter(pk=output.pk).update(text=text)
    for card in PendingInput.objects.filter(turn__session=session):
        eraser = _EVERYTHING if card.turn_id in erasure.whole_turns else erasure.words
        words = {name: getattr(card, name) for name in ("description", "scope", "card", "answer")}
        PendingInput.objects.filter(pk=card.pk).update(**eraser.scrubbed(words, sparing=_NOT_PROSE))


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


def _erase_events(session: Session, erasure: Erasure) -> None:
    events = session.events.all() if erasure.from_sight else session.events.filter(type__in=_COPIES)
    changed = []
    for (_, kind, item_id), group in groupby(
        events.order_by("turn", "type", "item_id", "sequence").iterator(),
        key=lambda event: (event.turn_id, event.type, event.item_id),
    ):
        rows = list(group)
        bodies = _joined_deltas(rows, erasure) if kind in _DELTAS and item_id else [_body(row, erasure) for row in rows]
        changed += [Event(pk=row.pk, body=body) for row, body in zip(rows, bodies, strict=True) if body != row.body]
    Event.objects.bulk_update(changed, ("body",), batch_size=200)


def _body(event: Event, erasure: Erasure) -> Json:
    if event.type == "memory_recalled":
        return {**event.body, "items": [item for item in event.body["items"] if not erasure.is_recalled_copy(item)]}
    if event.turn_id in erasure.whole_turns:
        return _scrubbed(event.body, _EVERYTHING) | ({"attachments": []} if "attachments" in event.body else {})
    files = {"attachments": _renamed(refs, erasure.words)} if (refs := event.body.get("attachments")) else {}
    return _scrubbed_call(event.body, erasure) | files


def _joined_deltas(deltas: list[Event], erasure: Erasure) -> list[Json]:
    """A phrase may span several, so the first takes the whole text."""
    text = "".join(delta.body["text"] for delta in deltas)
    scrubbed = ERASED if deltas[0].turn_id in erasure.whole_turns else erasure.words.scrubbed(text)
    if scrubbed == text:
        return [delta.body for delta in deltas]
    return [delta.body | {"text": "" if index else scrubbed} for index, delta in enumerate(deltas)]
