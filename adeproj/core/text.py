import math
import re
from collections.abc import Iterable
from typing import Any

import regex

BYTES_PER_TOKEN = 4
# PostgreSQL stores no NUL, and UTF-8 has no lone surrogates.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def size(text: str) -> int:
    """UTF-8 bytes. Budgets count these, since they follow tokens across scripts better than characters do."""
    return len(text.encode(errors="replace"))


def estimate_tokens(text: str) -> int:
    return math.ceil(size(text) / BYTES_PER_TOKEN)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, characters: int) -> str:
    """One line of at most this many characters."""
    line = one_line(text)
    return line if len(line) <= characters else line[: characters - 1].rstrip() + "…"


def head(text: str, limit: int) -> str:
    """The start of the text, within a size."""
    return text.encode(errors="replace")[: max(limit, 0)].decode(errors="ignore")


def clip(text: str, limit: int) -> str:
    return text if size(text) <= limit else head(text, limit - size("…")) + "…"


def last_lines(lines: Iterable[str], limit: int) -> list[str]:
    """The longest run of final lines that fits a size."""
    kept: list[str] = []
    for line in reversed(list(lines)):
        limit -= size(line) + 1
        if limit < 0:
            break
        kept.append(line)
    return kept[::-1]


def storable(value: Any) -> Any:
    """A JSON value with U+FFFD in place of each character that a database would refuse."""
    match value:
        case str():
            return _UNSTORABLE.sub("\ufffd", value)
        case list():
            return [storable(item) for item in value]
        case dict():
            return {storable(key): storable(item) for key, item in value.items()}
        case _:
            return value


def regex_flags(flags: int) -> int:
    """Translate flags of `re` for the `regex` library, in which ASCII has another number."""
    return int(flags & ~re.ASCII | regex.ASCII) if flags & re.ASCII else int(flags)


def counted(count: int, noun: str) -> str:
    """Return such words as "1 file" and "1,200 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
