"""MEMORY.md. It names its revision, so that a copy that an editor held for a while removes nothing newer."""

import re

from cto import seats
from cto.memory.facts import services as facts
from cto.memory.facts.document import TITLE, MemoryDocument
from cto.models import Seat

_STAMP = re.compile(r"^\s*<!-- revision (\d{1,9}) of (\w+)\b.*-->", re.MULTILINE)


def render(seat: Seat) -> str:
    stamp = f"<!-- revision {seat.memory_revision} of {_mark_of(seat)}. Keep this line when you edit. -->"
    return facts.document_of(seat).render().replace(f"{TITLE}\n", f"{TITLE}\n{stamp}", 1)


def adopt(seat: Seat, base: str, edited: str) -> None:
    facts.apply_edit(seat.pk, _opened_as(seat, base, edited), MemoryDocument.parse(edited), seats.BY_FILE)


def same_origin(one: str, other: str) -> bool:
    """Whether two saves began as the same copy."""
    return _stamp_of(one) is not None and _stamp_of(one) == _stamp_of(other)


def _opened_as(seat: Seat, base: str, edited: str) -> MemoryDocument:
    stamp = _stamp_of(edited)
    if stamp is None or same_origin(base, edited):
        return MemoryDocument.parse(base)
    revision, mark = stamp
    if mark == _mark_of(seat) and revision <= seat.memory_revision:
        return facts.document_at(seat, revision)
    return MemoryDocument("", [])  # it comes from another project or database, so it can only add


def _stamp_of(text: str) -> tuple[int, str] | None:
    return (int(found[1]), found[2]) if (found := _STAMP.search(text)) else None


def _mark_of(seat: Seat) -> str:
    return str(seat.pk)[:8]
