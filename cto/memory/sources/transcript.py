"""What was said and attached in the thread. Forgetting reaches the project's other chats from here too."""

from collections.abc import Iterator
from functools import partial

from adeproj.chat.sessions import erasure
from adeproj.chat.terminals import services as terminals
from adeproj.chat.turns import searchable
from adeproj.core.masking.patterns import mask
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto import seats
from cto.memory.forgetting import columns as forget_columns
from cto.memory.forgetting.copies import Copy, erase_chats
from cto.memory.forgetting.target import Forgetting, chats_of
from cto.memory.search import outdated
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.memory.transfer.records import Message, exported_id
from cto.models import Revision, Seat


class Transcript(MemorySource):
    kinds = (
        Kind(name=searchable.MESSAGE, called="a message in the CTO's thread"),
        Kind(name=searchable.ANSWER, called="an answer of the CTO", weight=0.9),
        Kind(name=searchable.FILE, called="an attached file", weight=0.8, is_recalled=False),
    )
    order = 80
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        if thread := seats.thread_of(seat.pk):
            yield from searchable.parts_of(thread)

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        names = searchable.filenames_of([each.passage.key for each in found if each.passage.kind == searchable.FILE])
        for each in found:
            each.file = "transcript"
            each.turn_id = searchable.turn_id_in(each.passage.key)
            each.filename = names.get(each.passage.key)

    def erase(self, job: Forgetting) -> None:
        said_in = {turn.pk for turn in job.target.turns}
        job.changed_chats |= {chat.pk for chat in job.chats if erasure.erase_turns(chat, job.in_chats, said_in)}
        for terminal in erasure.terminals_showing(chats_of(job.seat.pk), job.target.said):
            terminals.dispose(terminal)  # its process would write the screen again
        erasure.drop_documents_holding(job.seat.pk, job.target.said)
        forget_columns.erase(job.seat.pk, job.target.said)

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        erase_chats(copy, job.in_chats)
        for table in forget_columns.TABLES:
            copy.rewrite(table.model, table.path, table.columns, partial(table.scrubbed, words=job.target.said))

    def export(self, seat: Seat) -> Iterator[Args]:
        """The thread's messages go as history, with their credentials masked."""
        if not (thread := seats.thread_of(seat.pk)):
            return
        saving = Revision.objects.filter(seat=seat, turn__isnull=False).values_list("turn", flat=True)
        now = outdated.of_turns(set(saving))
        conversation = f"{seat.project.name} CTO"
        for said in searchable.documents_in(thread):
            key, author = exported_id(said.kind, said.key), said.author or seat.identity["name"]
            message = Message(id=key, conversation=conversation, author=author, at=said.at, text=mask(said.text))
            turn_id = searchable.turn_id_in(said.key)
            yield message.superseded(now[turn_id]) if turn_id in now else message
