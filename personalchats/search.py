"""Each user has an index of their own, which no other search reads."""

from uuid import UUID

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.chat import searchable
from adeproj.chat.events import Place
from adeproj.chat.models import Session
from adeproj.core.wire import Timestamp, Wire
from adeproj.search import index, query
from adeproj.search.models import Passage
from adeproj.search.snippets import Piece, snippet_of

KINDS = (searchable.MESSAGE, searchable.ANSWER)


class Row(Wire):
    session_id: UUID
    title: str
    archived: bool
    kind: str
    at: Timestamp
    snippet: list[Piece]
    place: Place | None


def scope_of(user_id: int) -> str:
    return f"user:{user_id}"


def reindex(user: User) -> int:
    """How many passages the index has."""
    chats = user.chats.filter(deleted_at=None)
    return index.rebuild(scope_of(user.pk), (each for chat in chats for each in searchable.documents_in(chat)))


def search(user: User, text: str, *, limit: int, typing: bool) -> list[Row]:
    if not index.is_current(scope := scope_of(user.pk)):
        reindex(user)
    weights = dict.fromkeys(KINDS, 1.0)
    wanted = query.Query(text=text, limit=limit, weights=weights, zone=user.zone, typing=typing, with_neighbours=False)
    found = query.search(scope, wanted)
    passages = [hit.passage for hit in found.hits]
    chats = user.chats.filter(deleted_at=None).in_bulk({UUID(each.conversation) for each in passages})
    places = searchable.places_of(searchable.turn_id_in(each.key) for each in passages)
    return [
        Row(
            session_id=chat.pk,
            title=chat.title,
            archived=bool(chat.archived_at),
            kind=each.kind,
            at=each.at,
            snippet=snippet_of(each.text, found.terms),
            place=places.get((each.kind, searchable.turn_id_in(each.key))),
        )
        for each in passages
        if (chat := chats.get(UUID(each.conversation)))
    ]


@transaction.atomic
def remove(session: Session) -> None:
    assert session.owner_id is not None
    scope = scope_of(session.owner_id)
    passages = Passage.objects.filter(index__scope=scope, conversation=str(session.pk))
    for kind in KINDS:
        index.remove(scope, kind, list(set(passages.filter(kind=kind).values_list("key", flat=True))))
