"""A line of the thread state or the journal, and the mark with which it is shown once it is overruled.

A mark is never part of the stored line, so whatever compares lines needs to know nothing of it.
"""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from adeproj.core.text import one_line, shorten
from cto.memory.facts.document import without_bullet
from cto.models import Seat

LONGEST_SHOWN = 300
_MARK = re.compile(r"\[Overruled\. Now: “.*?”\] ?")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d)?")


@dataclass(frozen=True)
class Line:
    text: str
    at: datetime | None = None
    """When it was said. A line with no time counts as older than any correction."""
    turn_id: UUID | None = None

    @property
    def key(self) -> str:
        return key_of(self.text)


def key_of(line: str) -> str:
    return hashlib.sha256(without_bullet(one_line(line)).encode()).hexdigest()[:32]


def stamp_of(seat: Seat, line: str, day: date | None = None) -> datetime | None:
    """Return the time with which a line begins. In the journal that is a time of the given day."""
    text = f"{day} {line}" if day else without_bullet(line)
    if stamp := _STAMP.match(text):
        with suppress(ValueError):  # a person may write any digits
            return datetime.fromisoformat(stamp[0]).replace(tzinfo=ZoneInfo(seat.project.time_zone))
    return None


def marked(line: str, now: str) -> str:
    """Return a line with what holds now, if anything. The mark comes first, since a long line may lose its end."""
    if not now:
        return line
    text = without_bullet(line)
    shown = shorten(now, LONGEST_SHOWN).replace("”]", "” ]")
    return f"{line.removesuffix(text)}[Overruled. Now: “{shown}”] {text}"


def unmarked(text: str) -> str:
    return _MARK.sub("", text)


def overruled_by(seat: Seat, line: str) -> str:
    """Return what holds now in place of a line of the thread state, or nothing if it stands."""
    return str(seat.thread_state_lines.get(key_of(line), {}).get("now", ""))


def marked_thread_state(seat: Seat) -> str:
    return "\n".join(marked(line, overruled_by(seat, line)) for line in seat.thread_state.split("\n"))
