"""Stored text as the model is given it: data with a source, which can't pass for a rule or for a new message."""

from adeproj.core.wire import Json
from cto.memory.search import indexing
from cto.memory.sources import all_kinds
from cto.memory.sources.base import Sourced
from cto.models import Seat


def quotation(seat: Seat, found: Sourced) -> Json:
    return origin_of(seat, found) | {"quote": found.passage.text.strip()}


def origin_of(seat: Seat, found: Sourced) -> Json:
    """Return who said a passage, where and when, and what has become of it."""
    passage = found.passage
    imported_from = passage.conversation.partition(":")[2] if passage.kind == indexing.HISTORY else None
    fields = {
        "source": all_kinds()[passage.kind].called,
        "from": imported_from or found.title or found.filename,
        "by": passage.author,
        "at": f"{seat.project.local(passage.at):%Y-%m-%d %H:%M}",
        "thisRecordDecided": found.outcome,
        "memoryNowSays": found.superseded_by,
        "sinceRemovedFromMemory": found.withdrawn,
    }
    return {name: value for name, value in fields.items() if value}
