"""What the readers of each program's transcripts share."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")


@dataclass(frozen=True)
class Said:
    """A person's message or the program's answer."""

    id: str
    session: str
    by_person: bool
    at: datetime
    text: str
    folder: str
    """Where the program was working."""
    scripted: bool = False
    """A program such as adeproj drove the session, so its prompts are nobody's own words."""


@dataclass(frozen=True)
class Program:
    name: str
    variable: str
    """It names the program's folder."""
    usual_folder: str
    patterns: tuple[str, ...]
    """Where the transcripts are in that folder."""
    wrote: Callable[[Json], bool]
    """Tells whether a record is one that only this program writes."""
    read: Callable[[Iterable[Json]], Iterator[Said]]

    def conversation(self, session: str) -> str:
        """Return the name that a session has in memory."""
        return f"{self.name} session {session}"[:200]


class Records:
    """The objects in a JSONL file, which its program may still be writing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.damaged: list[int] = []
        """The numbers of the lines that were passed over. A half-written last line is not among them."""

    def __iter__(self) -> Iterator[Json]:
        with self._path.open("rb") as start:
            encoding = json.detect_encoding(start.read(4))
        unreadable: list[int] = []
        with self._path.open(encoding=encoding, errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                self.damaged += unreadable
                record = _parsed(line)
                unreadable = [number] if record is None else []
                if record is not None:
                    yield record


def table(holder: Json, key: str) -> Json:
    """Return the object under a key, or an empty one if anything else is there."""
    return value if isinstance(value := holder.get(key), dict) else {}


def texts_in(content: object) -> list[str]:
    """Return a message's words, which are a string or the text blocks of a list."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    blocks = (each for each in content if isinstance(each, dict) and each.get("type") in _TEXT_BLOCKS)
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)]


def time_of(record: Json, otherwise: datetime) -> datetime:
    try:
        moment = datetime.fromisoformat(record["timestamp"])
    except (KeyError, TypeError, ValueError):
        return otherwise
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parsed(line: str) -> Json | None:
    try:
        record = json.loads(line.rstrip().removesuffix(","))  # or a whole last line would pass for half of one
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
