"""What a source of memory has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar
from uuid import UUID

from adeproj.chat.transcript.events import Place
from adeproj.core.masking.patterns import mask
from adeproj.core.wire import Args
from adeproj.search.index import Document
from adeproj.search.models import Passage
from cto.memory.facts.document import without_bullet
from cto.memory.transfer.records import Message, exported_id
from cto.models import Seat

if TYPE_CHECKING:
    from cto.memory.forgetting.copies import Copy
    from cto.memory.forgetting.target import Forgetting


@dataclass(frozen=True, kw_only=True)
class Kind:
    """A kind of document in a project's index."""

    name: str
    called: str
    """What the model is told that a quotation comes from, such as "the journal"."""
    weight: float = 1.0
    """Its scores are multiplied by this. What someone chose to keep counts for more."""
    is_recalled: bool = True
    """It may be put before a message unasked. If not, only a search finds it."""
    shown_as: str = ""
    """The kind under which callers see it, if that is another."""


@dataclass(kw_only=True)
class Sourced:
    """A passage that a search found, with where it came from and what has become of it."""

    passage: Passage
    score: float
    file: str = ""
    line: int = 1
    filename: str | None = None
    title: str | None = None
    """Of the chat, document or commit that it is from."""
    outcome: str | None = None
    """What was decided in the decision record that it is from."""
    is_gone: bool = False
    """Its source was deleted, and the index has yet to follow."""
    fact_id: int | None = None
    turn_id: UUID | None = None
    place: Place | None = None
    superseded_by: str | None = None
    """What memory holds now, in place of this or of a fact that was saved from it."""
    withdrawn: bool = False
    """It was removed from memory, or a fact that was saved from it was."""


class MemorySource(ABC):
    """Something that a project remembers. Each module of this package defines one, and needs no registering."""

    kinds: ClassVar[tuple[Kind, ...]]
    order: ClassVar[int] = 50
    """Sources are erased in this order, so what is derived from another source has a lower number than that one."""
    has_own_preview: ClassVar[bool] = False
    """`find_target` has rules of its own for it. If not, its documents are searched for the words."""

    @abstractmethod
    def documents(self, seat: Seat) -> Iterator[list[Document]]:
        """Yield all its documents for a new index, a step's worth at a time."""

    def trace(self, seat: Seat, found: list[Sourced]) -> None:
        """Fill in where these passages came from."""
        for each in found:
            each.file = each.passage.kind

    @abstractmethod
    def erase(self, job: "Forgetting") -> None:
        """Erase the words from its rows and from its documents in the index. It may be called again after a crash."""

    @abstractmethod
    def erase_in_copy(self, copy: "Copy", job: "Forgetting") -> None:
        """Erase the words from a copy of the database that was made before a migration."""

    def export(self, seat: Seat) -> Iterator[Args]:
        """Yield its records for an export. By default its documents go as history, which any project can import."""
        for each in self.each_document(seat):
            yield Message(id=exported_id(each.kind, each.key), author=each.author, at=each.at, text=mask(each.text))

    def each_document(self, seat: Seat) -> Iterator[Document]:
        return (document for part in self.documents(seat) for document in part)


def find_lines(text: str, file: str, found: list[Sourced]) -> None:
    """Note on each passage the line that it has in a mirrored file."""
    lines = [without_bullet(line).strip() for line in text.splitlines()]
    for each in found:
        wanted = each.passage.text
        holding = (number for number, line in enumerate(lines, 1) if wanted in line)
        each.file = file
        each.line = lines.index(wanted) + 1 if wanted in lines else next(holding, 1)
