"""Stored text as the model is given it: data with a source, which can't pass for a rule or for a new message."""

from adeproj.chat import searchable
from adeproj.core.wire import Json
from cto.memory import indexing
from cto.memory.sources import Sourced
from cto.models import Seat

_SOURCES = {
    indexing.FACT: "a saved fact",
    indexing.NOTE: "the notes in memory",
    indexing.ARCHIVE: "the archive",
    indexing.RETRACTED: "the archive",
    indexing.THREAD_STATE: "the thread state",
    indexing.JOURNAL: "the journal",
    indexing.HISTORY: "imported text",
    searchable.MESSAGE: "a message in this thread",
    searchable.ANSWER: "your own answer",
    searchable.FILE: "an attached file",
}


def quotation(seat: Seat, found: Sourced, text: str) -> Json:
    passage = found.passage
    fields = {
        "source": _SOURCES[passage.kind],
        "from": passage.conversation.partition(":")[2] if passage.kind == indexing.HISTORY else found.filename,
        "by": passage.author,
        "at": f"{seat.project.local(passage.at):%Y-%m-%d %H:%M}",
        "quote": text.strip(),
        "memoryNowSays": found.superseded_by,
        "sinceRemovedFromMemory": found.withdrawn,
    }
    return {name: value for name, value in fields.items() if value}
