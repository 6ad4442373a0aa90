"""Each mirrored file: how it is written, and how an edit to it is taken in."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import groupby

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from cto import seats
from cto.memory import archive, journal, session_log, thread_state
from cto.mirror import identity_file, memory_file, thread_state_file
from cto.models import Seat

_DAILY = re.compile(r"daily/(\d{4}-\d\d-\d\d)\.md")


@dataclass(frozen=True)
class Document:
    render: Callable[[Seat], str]
    adopt: Callable[[Seat, str, str], None] | None = None
    """Given the last copy written and the file as it is now. A file without it is only ever written."""
    may_stay: Callable[[Seat, str], bool] = lambda seat, text: False
    """Whether a file that differs from ours is left as it is."""
    same_origin: Callable[[str, str], bool] = lambda one, other: False


def document_named(name: str) -> Document | None:
    if daily := _DAILY.fullmatch(name):
        try:
            day = date.fromisoformat(daily[1])
        except ValueError:
            return None
        return Document(partial(journal.render_day, day=day), partial(_adopt_day, day=day))
    return FIXED.get(name)


def _adopt_archive(seat: Seat, base: str, edited: str) -> None:
    """It is append-only: added lines are taken in, and removed ones come back."""
    known = Counter(text for text, _, _ in archive.parse_archive(archive.render_archive(seat)))
    for (reason, at), batch in groupby(archive.parse_archive(edited), key=lambda entry: entry[1:]):
        lines = Counter(text for text, _, _ in batch)
        added, known = lines - known, known - lines
        by_hand = bool(base) or at is None  # only a folder from elsewhere brings its own headings
        why, when = ("added by hand", None) if by_hand else (reason, at)
        archive.archive_lines(seat, added.elements(), why, seats.BY_FILE, at=when)


def _adopt_day(seat: Seat, base: str, edited: str, *, day: date) -> None:
    def lines(text: str) -> list[str]:
        return [line for line in text.splitlines() if line.strip() not in ("", f"# {day.isoformat()}")]

    journal.apply_edit(seat.pk, day, lines(base), lines(edited), seats.BY_FILE)


def _render_session_log(seat: Seat) -> str:
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in session_log.all_entries(seat))


def _adopt_session_log(seat: Seat, base: str, edited: str) -> None:
    lines = [(number, line) for number, line in enumerate(edited.split("\n"), 1) if line.strip()]
    entries = [_log_entry(number, line) for number, line in lines]
    if (index := session_log.first_break(entries)) is not None:
        raise InvalidArgument(f"line {lines[index][0]}: the hash chain is broken here. Delete the file to restore it.")
    session_log.append_unknown(seat, entries)


def _log_entry(number: int, line: str) -> Json:
    try:
        return session_log.checked_entry(json.loads(line))
    except json.JSONDecodeError:
        raise InvalidArgument(f"line {number}: this is not JSON.") from None
    except ValueError as error:
        raise InvalidArgument(f"line {number}: {error}.") from None


def _render_current(seat: Seat) -> str:
    entries = session_log.recent_entries(seat, 8)
    lines = "".join(f"- [{entry['createdAt']}] {shorten(entry['summary'], 220)}\n" for entry in entries)
    return f"# CTO Current Context\n\n## Recent CTO sessions\n{lines}"


FIXED = {
    # First, so that git never sees the others.
    ".gitignore": Document(lambda seat: "*\n", may_stay=lambda seat, text: True),
    seats.IDENTITY_FILE: Document(identity_file.render, identity_file.adopt, may_stay=identity_file.may_stay),
    seats.MEMORY_FILE: Document(memory_file.render, memory_file.adopt, same_origin=memory_file.same_origin),
    seats.THREAD_STATE_FILE: Document(thread_state.render_thread_state, thread_state_file.adopt),
    seats.ARCHIVE_FILE: Document(archive.render_archive, _adopt_archive),
    seats.SESSION_LOG_FILE: Document(_render_session_log, _adopt_session_log),
    seats.CURRENT_FILE: Document(_render_current),
}
