"""Each user has an index of their own, which no other search reads."""

from collections.abc import Iterator
from uuid import UUID

from adeproj.accounts.models import User
from adeproj.chat.models import Session
from adeproj.chat.sessions.plain_chats import UNTITLED
from adeproj.chat.transcript.events import Place
from adeproj.chat.turns import searchable
from adeproj.core.wire import Timestamp, Wire
from adeproj.search import query, rebuilding
from adeproj.search.text.snippets import Piece, snippet_of
from adeproj.search.text.titles import match_title

TITLE = "title"


class Row(Wire):
    session_id: UUID
    title: str
    archived: bool
    kind: str
    """`title`, `message`, `answer` or `file`."""
    filename: str | None = None
    at: Timestamp
    snippet: list[Piece]
    place: Place | None


def reindex(user: User, *, if_stale: bool = False) -> int:
    """Build the index anew, and return how many passages it has."""
    parts = (part for chat in _standing_chats(user) for part in searchable.parts_of(chat))
    return rebuilding.rebuild(searchable.user_scope(user.pk), parts, if_stale=if_stale)


def build_if_stale(user_id: str) -> None:
    reindex(User.objects.get(pk=user_id), if_stale=True)


def _standing_chats(user: User) -> Iterator[Session]:
    """They are listed when the first is asked for, by when the new index takes in what any later chat says."""
    yield from user.chats.filter(deleted_at=None)


def search(user: User, text: str, *, limit: int, typing: bool) -> list[Row]:
    rebuilding.ensure(scope := searchable.user_scope(user.pk))
    weights = dict.fromkeys(searchable.MAIN, 1.0)
    wanted = query.Query(text=text, limit=limit, weights=weights, zone=user.zone, typing=typing, with_neighbours=False)
    found = query.search(scope, wanted)
    passages = [hit.passage for hit in found.hits]
    chats = user.chats.filter(deleted_at=None).in_bulk({UUID(each.conversation) for each in passages})
    places = searchable.places_of(searchable.turn_id_in(each.key) for each in passages)
    names = searchable.filenames_of([each.key for each in passages if each.kind == searchable.FILE])
    said = [
        Row(
            session_id=chat.pk,
            title=chat.title,
            archived=bool(chat.archived_at),
            kind=each.kind,
            filename=names.get(each.key),
            at=each.at,
            snippet=snippet_of(each.text, found.terms),
            place=places.get((each.kind, searchable.turn_id_in(each.key))),
        )
        for each in passages
        if (chat := chats.get(UUID(each.conversation)))
    ]
    return [*_by_title(user, text, typing, said), *said][:limit]


def _by_title(user: User, text: str, typing: bool, said: list[Row]) -> Iterator[Row]:
    """Yield the chats whose titles hold each word, the newest first.

    A title that only repeats the start of a message gives way to that message.
    """
    titled = user.chats.filter(deleted_at=None).exclude(title=UNTITLED).order_by("-created_at")
    repeated = {row.session_id for row in said if row.kind == searchable.MESSAGE}
    columns = ("pk", "title", "archived_at", "created_at", "personal__manually_named")
    for key, title, archived_at, created_at, by_hand in titled.values_list(*columns):
        if (by_hand or key not in repeated) and (snippet := match_title(title, text, typing=typing)):
            about = {"title": title, "archived": bool(archived_at), "at": created_at}
            yield Row(session_id=key, kind=TITLE, snippet=snippet, place=None, **about)
