"""Each user has an index of their own, which no other search reads."""

from collections.abc import Iterator
from uuid import UUID

from adeproj.accounts.models import User
from adeproj.chat import searchable
from adeproj.chat.events import Place
from adeproj.chat.models import Session
from adeproj.core import locks
from adeproj.core.steps import STEP_ROWS, step
from adeproj.core.wire import Timestamp, Wire
from adeproj.search import backlog, index, query, rebuilding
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


def reindex(user: User, *, if_stale: bool = False) -> int:
    """Build the index anew, and return how many passages it has."""
    parts = (part for chat in _standing_chats(user) for part in searchable.parts_of(chat))
    return rebuilding.rebuild(scope_of(user.pk), parts, if_stale=if_stale)


def _standing_chats(user: User) -> Iterator[Session]:
    """They are listed when the first is asked for, by when the new index takes in what any later chat says."""
    yield from user.chats.filter(deleted_at=None)


def search(user: User, text: str, *, limit: int, typing: bool) -> list[Row]:
    if not index.is_current(scope := scope_of(user.pk)):
        reindex(user, if_stale=True)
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


def remove(session: Session) -> None:
    assert session.owner_id is not None
    scope = scope_of(session.owner_id)
    passages = Passage.objects.filter(index__scope=scope, conversation=str(session.pk))
    # Under the lock, or an index that is being built could keep a part that it has just read.
    with locks.exclusive(backlog.lock_of(scope)), index.in_bulk(scope):
        while found := set(passages.values_list("kind", "key")[:STEP_ROWS]):
            with step():
                for kind in KINDS:
                    index.remove(scope, kind, [key for its_kind, key in found if its_kind == kind])
                for kind, key in found if not index.is_current(scope) else ():
                    passages.filter(kind=kind, key=key).delete()
