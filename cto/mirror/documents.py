"""Each mirrored file: how it is written, and how an edit to it is taken in."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

from django.utils import timezone

from adeproj.core.db.steps import batches, step
from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from cto import seats
from cto.memory import archive, journal
from cto.memory.compaction import session_log, thread_state
from cto.memory.forgetting import lines as forget_lines
from cto.mirror import daily_file, identity_file, memory_file, thread_state_file
from cto.models import Seat

_DAILY = re.compile(r"daily/(\d{4}-\d\d-\d\d)\.md")


@dataclass(frozen=True)
class Document:
    render: Callable[[Seat], str]
    adopt: Callable[[Seat, str, str], None] | None = None
    """Given the last copy written and the file as it is now. A file without it is only ever written."""
    adopt_older: Callable[[Seat, str, str], None] | None = None
    """In place of `adopt`, for a file whose time is before that of the last copy written."""
    may_stay: Callable[[Seat, str], bool] = lambda seat, text: False
    """Whether a file that differs from ours is left as it is."""
    same_origin: Callable[[str, str], bool] = lambda one, other: False
    adopts_in_steps: bool = False
    """Its `adopt` takes the seat's lock itself, so a large file needs no transaction around it."""


def document_named(name: str) -> Document | None:
    if daily := _DAILY.fullmatch(name):
        try:
            day = date.fromisoformat(daily[1])
        except ValueError:
            return None
        adopt = partial(daily_file.adopt, day=day)
        render = partial(journal.render_day, day=day)
        return Document(render, adopt, adopt_older=partial(adopt, put_back=True), adopts_in_steps=True)
    return FIXED.get(name)


def _adopt_archive(seat: Seat, base: str, edited: str) -> None:
    """It is append-only: added lines are taken in, and removed ones come back. So its steps can be made again."""
    known = Counter(text for text, _, _ in archive.parse_archive(archive.render_archive(seat)))
    added = []
    for text, reason, at in archive.parse_archive(edited):
        known[text] -= 1
        if known[text] < 0:
            by_hand = bool(base) or at is None  # only a folder from elsewhere brings its own headings
            added.append((text, "added by hand", None) if by_hand else (text, reason, at))
    allowed = set(forget_lines.without_forgotten(seat, seats.ARCHIVE_FILE, [line[0] for line in added]))
    added = [line for line in added if line[0] in allowed]
    now = timezone.now()
    for batch in batches(added, lambda line: len(line[0])):
        with step():
            lines = [(text, reason, at or now) for text, reason, at in batch]
            archive.archive_dated(seats.lock_seat(seat.pk), lines, seats.BY_FILE)


def _render_session_log(seat: Seat) -> str:
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in session_log.all_entries(seat))


def _adopt_session_log(seat: Seat, base: str, edited: str) -> None:
    lines = [(number, line) for number, line in enumerate(edited.split("\n"), 1) if line.strip()]
    entries = [_log_entry(number, line) for number, line in lines]
    if (index := session_log.first_break(entries)) is not None:
        raise InvalidArgument(f"line {lines[index][0]}: the hash chain is broken here. Delete the file to restore it.")
    for batch in batches(session_log.unknown_among(seat, entries)):
        with step():
            session_log.append_unknown(seats.lock_seat(seat.pk), batch)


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
    seats.MEMORY_FILE: Document(
        memory_file.render, memory_file.adopt, same_origin=memory_file.same_origin, adopts_in_steps=True
    ),
    seats.THREAD_STATE_FILE: Document(thread_state.render_thread_state, thread_state_file.adopt),
    seats.ARCHIVE_FILE: Document(archive.render_archive, _adopt_archive, adopts_in_steps=True),
    seats.SESSION_LOG_FILE: Document(_render_session_log, _adopt_session_log, adopts_in_steps=True),
    seats.CURRENT_FILE: Document(_render_current),
}
