"""Messages and notes that were imported from elsewhere."""

from collections.abc import Iterator

from adeproj.core.db.steps import batches, step
from adeproj.core.wire import Args
from adeproj.search.index import Document
from cto import seats
from cto.memory.forgetting.copies import OF_SEAT, Copy
from cto.memory.forgetting.target import Forgetting
from cto.memory.search import indexing, outdated
from cto.memory.sources.base import Kind, MemorySource, Sourced
from cto.memory.transfer.records import Message
from cto.models import ImportedMessage, Seat


class History(MemorySource):
    kinds = (Kind(name=indexing.HISTORY, called="imported text"),)
    order = 79  # just before the transcript, so that an export reads the same once it has been imported
    has_own_preview = True

    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        return indexing.documents_of(seat, ImportedMessage.objects.filter(seat=seat, dropped=False))

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        now = outdated.of_imported(seat, [each.passage.key for each in found])
        for each in found:
            each.file = "history"
            if each.passage.key in now:
                each.superseded_by = now[each.passage.key]
                each.withdrawn = each.superseded_by is None

    def erase(self, job: Forgetting) -> None:
        """The rows stay, so that importing the file again does not bring the words back."""
        for batch in batches(job.target.imported, lambda message: len(message.text), rows=100):
            for message in batch:
                words = job.target.said.scrubbed([message.text, message.author, message.conversation])
                message.text, message.author, message.conversation = words[0], words[1][:200], words[2][:200]
            with step():
                seats.lock_seat(job.seat.pk)
                for message in batch:
                    message.save(update_fields=("text", "author", "conversation"))
                indexing.put(job.seat, [message for message in batch if not message.dropped])

    def erase_in_copy(self, copy: Copy, job: Forgetting) -> None:
        copy.scrub(ImportedMessage, OF_SEAT, ["text", "author", "conversation"], job.target.said)

    def export(self, seat: Seat) -> Iterator[Args]:
        now = outdated.of_imported(seat)
        for row in ImportedMessage.objects.filter(seat=seat, dropped=False).iterator():
            said = Message(id=row.source_id, conversation=row.conversation, author=row.author, at=row.at, text=row.text)
            yield said.superseded(now[row.source_id]) if row.source_id in now else said
