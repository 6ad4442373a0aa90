"""A chat's transcript as documents for the index: what was said and attached, and not what tools printed."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Left

from adeproj.chat.attachments.store import MOST_PER_MESSAGE, key_of
from adeproj.chat.models import Attachment, Event, PendingInput, Session, Turn
from adeproj.chat.surfaces import SURFACES, surface_of
from adeproj.chat.transcript.events import Place
from adeproj.chat.turns.history import answer_of
from adeproj.core.background.tasks import enqueue
from adeproj.core.db import locks
from adeproj.core.db.steps import STEP_ROWS, read_in_parts, step
from adeproj.search import backlog, index
from adeproj.search.index import Document
from adeproj.search.models import Passage
from adeproj.search.text.erasing import ERASED, Eraser

logger = logging.getLogger(__name__)

MESSAGE, ANSWER = "message", "answer"
"""Their key is the turn's id. What a person replied on a card is a message, with `/` and the card's id after that."""
FILE = "file"
"""An attachment's name and text. Its key is the turn's id, with `/` and its place in the message after that."""


class Kinds(NamedTuple):
    """The kinds that one chat's documents have."""

    message: str
    answer: str
    file: str


BUILD_TASK = "chat.build_index"
MAIN = Kinds(MESSAGE, ANSWER, FILE)
ASIDE = Kinds("chat", "chatAnswer", "chatFile")
"""Those of a project's other chats."""
MAIN_KIND = dict(zip((*MAIN, *ASIDE), (*MAIN, *MAIN), strict=True))
MOST_OF_A_MESSAGES_FILES = 1_000_000
"""Characters, which its files share. Indexing more would hold up the end of the turn."""


def project_scope(project_id: UUID) -> str:
    return f"project:{project_id}"


def user_scope(user_id: int) -> str:
    return f"user:{user_id}"


def scope_of(session: Session) -> str:
    """Name the index that takes in what is said in a chat."""
    if session.project_id:
        return project_scope(session.project_id)
    assert session.owner_id is not None
    return user_scope(session.owner_id)


def kinds_of(session: Session) -> Kinds:
    return ASIDE if surface_of(session).is_aside else MAIN


def take_in(session: Session, turn: Turn) -> None:
    """When it has run a moment, ends, or has a card answered late. A cancelled message is never found or recalled."""
    try:
        with transaction.atomic():
            scope, kinds = scope_of(session), kinds_of(session)
            if not (session.deleted_at or index.put_missing(scope, [*said_in(turn, kinds), *files_of(turn, kinds)])):
                transaction.on_commit(lambda: enqueue(BUILD_TASK, session.pk))
    except Exception:  # the index is only a copy
        logger.exception("Turn %s was not indexed. `ade reindex` mends that.", turn.id)


def index_again(session: Session, turns: QuerySet[Turn], erased: Eraser) -> None:
    """After their words were changed. The caller holds their session's lock."""
    scope, kinds = scope_of(session), kinds_of(session)
    ran = list(turns.filter(kind=Turn.Kind.MESSAGE, status__in=Turn.RAN).distinct())
    cards = PendingInput.objects.filter(turn__in=ran).values_list("turn", "item_id")
    said = [str(each.pk) for turn in ran for each in turn.with_steers()]
    index.remove(scope, kinds.message, [*said, *(f"{turn_id}/{item_id}" for turn_id, item_id in cards)])
    index.remove(scope, kinds.answer, said)
    index.remove(scope, kinds.file, [f"{turn.pk}/{place}" for turn in ran for place in range(MOST_PER_MESSAGE)])
    # The attachments themselves are changed later, since they are how a repeat after a crash finds these turns.
    files = [replace(each, text=erased.scrubbed(each.text)) for turn in ran for each in files_of(turn, kinds)]
    index.put(scope, [*(document for turn in ran for document in said_in(turn, kinds)), *files])


def remove(session: Session) -> None:
    """Take a deleted chat out of its index."""
    scope = scope_of(session)
    passages = Passage.objects.filter(index__scope=scope, conversation=str(session.pk))
    # Under the lock, or an index that is being built could keep a part that it has just read.
    with locks.exclusive(backlog.lock_of(scope)), index.in_bulk(scope):
        while found := set(passages.values_list("kind", "key")[:STEP_ROWS]):
            with step():
                for kind in kinds_of(session):
                    index.remove(scope, kind, [key for its_kind, key in found if its_kind == kind])
                for kind, key in found if not index.is_current(scope) else ():
                    passages.filter(kind=kind, key=key).delete()


def documents_in(session: Session) -> Iterator[Document]:
    """Yield what was said in the chat, without its attachments."""
    return (each for each in chain.from_iterable(parts_of(session)) if MAIN_KIND[each.kind] != FILE)


def parts_of(session: Session) -> Iterator[list[Document]]:
    """Yield the chat's documents, a step's worth at a time."""
    turns = session.turns.filter(kind=Turn.Kind.MESSAGE, status__in=(Turn.Status.RUNNING, *Turn.RAN))
    loaded = turns.select_related("author").prefetch_related("steered_by__author", "pending_inputs__answered_by")
    kinds = kinds_of(session)
    for part in read_in_parts(loaded, lambda turn: len(turn.text) + len(str(turn.answer)), "position"):
        yield [document for turn in part for document in said_in(turn, kinds)]
        yield from (list(files_of(turn, kinds)) for turn in part if turn.attachments)


def turn_id_in(key: str) -> UUID:
    return UUID(key.partition("/")[0])


def filenames_of(keys: Collection[str]) -> dict[str, str]:
    """Return the names of the files that have these keys in the index."""
    turns = Turn.objects.filter(pk__in={turn_id_in(key) for key in keys}).values_list("pk", "attachments")
    return {f"{key}/{place}": each["filename"] for key, refs in turns for place, each in enumerate(refs)}


def places_of(turn_ids: Iterable[UUID]) -> dict[tuple[str, UUID], Place]:
    """Where each turn's message and answer begin."""
    events = Event.objects.filter(turn__in=set(turn_ids)).values_list("turn", "session", "session__surface").order_by()
    rows = events.annotate(first=Min("sequence"), answered=Min("sequence", filter=Q(type="text")))
    return {
        (kind, turn_id): Place(
            session_id=str(session_id), turn_id=str(turn_id), sequence=sequence, is_aside=SURFACES[surface].is_aside
        )
        for turn_id, session_id, surface, first, answered in rows
        for kind, sequence in ((MESSAGE, first), (FILE, first), (ANSWER, answered or first))
    }


def said_in(turn: Turn, kinds: Kinds) -> Iterator[Document]:
    conversation = str(turn.session_id)
    for said in turn.with_steers():
        if not said.origin and said.text != ERASED:
            who = {"author": said.author_name, "conversation": conversation}
            yield Document(kind=kinds.message, key=str(said.id), text=said.text, at=said.created_at, **who)
    for card in turn.pending_inputs.all():
        if (reply := _reply_on(card)) and turn.text != ERASED:
            who = {"author": str(card.answered_by), "conversation": conversation}
            yield Document(kind=kinds.message, key=f"{turn.id}/{card.item_id}", text=reply, at=card.created_at, **who)
    if answer := "\n\n".join(message.text for message in answer_of(turn) if message.text.strip()):
        at = turn.ended_at or turn.created_at
        yield Document(kind=kinds.answer, key=str(turn.id), text=answer, at=at, conversation=conversation)


def files_of(turn: Turn, kinds: Kinds) -> Iterator[Document]:
    if not turn.attachments:
        return
    share = MOST_OF_A_MESSAGES_FILES // len(turn.attachments)
    rows = Attachment.objects.filter(pk__in=[key_of(each["path"]) for each in turn.attachments])
    texts = dict(rows.values_list("pk", Left("text", share)))
    who = {"author": turn.author_name, "conversation": str(turn.session_id)}
    for place, each in enumerate(turn.attachments):
        text = f"{each['filename']}\n{texts.get(key_of(each['path']), '')}".rstrip()
        yield Document(kind=kinds.file, key=f"{turn.id}/{place}", text=text, at=turn.created_at, **who)


def _reply_on(card: PendingInput) -> str:
    lines = [f"{each['question']} {', '.join(each['answer'])}" for each in card.answer.get("answers", [])]
    if card.answer.get("approved"):
        lines.append(f"Approved this plan: {card.description}")
    return "\n".join(filter(None, [*lines, card.answer.get("note")]))
