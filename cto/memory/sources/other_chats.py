"""What people say in the project's other chats, and to its workers."""

from collections.abc import Iterator

from adeproj.chat.models import Session, Turn
from adeproj.chat.turns import searchable
from adeproj.core.masking.patterns import mask
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto import seats
from cto.memory.forgetting.copies import Copy
from cto.memory.forgetting.target import Forgetting
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.memory.transfer.records import Message, exported_id
from cto.models import Seat


class OtherChats(MemorySource):
    """Their answers and files are indexed too, for each chat's search of its own past. They are no kind of memory."""

    kinds = (Kind(name=searchable.ASIDE.message, called="a message in a chat beside the CTO's thread"),)
    order = 78
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        for chat in _chats_of(seat):
            yield from searchable.parts_of(chat)

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        turns = Turn.objects.filter(pk__in=[searchable.turn_id_in(each.passage.key) for each in found])
        titles = dict(turns.filter(session__deleted_at=None).values_list("pk", "session__title"))
        for each in found:
            each.file = "transcript"
            each.turn_id = searchable.turn_id_in(each.passage.key)
            each.title = titles.get(each.turn_id)
            each.is_gone = each.turn_id not in titles

    def erase(self, job: Forgetting) -> None:
        """The transcript's source erases from all of the project's chats, and from their documents."""

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.rewrite(Session, "project", ("summary", "summarized_before"), lambda _: _NO_SUMMARY)

    def export(self, seat: Seat) -> Iterator[Args]:
        for chat in _chats_of(seat):
            for said in searchable.documents_in(chat):
                if said.kind == searchable.ASIDE.message:
                    where = {"id": exported_id(said.kind, said.key), "conversation": mask(chat.title)[:200]}
                    yield Message(author=said.author, at=said.at, text=mask(said.text), **where)


_NO_SUMMARY = {"summary": "", "summarized_before": 0}


def _chats_of(seat: Seat) -> list[Session]:
    chats = Session.objects.filter(project=seat.pk, deleted_at=None).exclude(identity_key=seats.IDENTITY_KEY)
    return list(chats.order_by("created_at"))
