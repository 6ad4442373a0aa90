"""Each mirrored file: how it is written, and how an edit to it is taken in."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import one_line, shorten
from adeproj.core.wire import Json
from cto import seats
from cto.memory import archive, facts, journal, session_log, thread_state
from cto.memory.document import MemoryDocument, without_bullet
from cto.memory.merge import merge_text, without
from cto.mirror import identity_file
from cto.models import Seat

_DAILY = re.compile(r"daily/(\d{4}-\d\d-\d\d)\.md")
_THREAD_STATE_STAMP = re.compile(r"_Updated .*_")


@dataclass(frozen=True)
class Document:
    render: Callable[[Seat], str]
    adopt: Callable[[Seat, str, str], None] | None = None
    """Given the last copy written and the file as it is now. A file without it is only ever written."""


def document_named(name: str) -> Document | None:
    if daily := _DAILY.fullmatch(name):
        try:
            day = date.fromisoformat(daily[1])
        except ValueError:
            return None
        return Document(partial(journal.render_day, day=day), partial(_adopt_day, day=day))
    return FIXED.get(name)


def _adopt_memory(seat: Seat, base: str, edited: str) -> None:
    facts.apply_edit(seat.pk, MemoryDocument.parse(base), MemoryDocument.parse(edited), seats.BY_FILE)


def _adopt_archive(seat: Seat, base: str, edited: str) -> None:
    """It is append-only: added lines are taken in, and removed ones come back."""

    def entries(text: str) -> list[str]:
        return [one_line(without_bullet(line)) for line in text.splitlines() if not line.startswith("<!--")]

    added = without(entries(edited), entries(archive.render_archive(seat)))
    archive.archive_lines(seat, added, "added by hand", seats.BY_FILE)


def _adopt_thread_state(seat: Seat, base: str, edited: str) -> None:
    def body(text: str) -> str:
        lines = map(str.rstrip, text.splitlines())
        kept = (line for line in lines if line != thread_state.TITLE and not _THREAD_STATE_STAMP.fullmatch(line))
        return "\n".join(kept).strip()

    merged = merge_text(body(base), seat.thread_state, body(edited))
    if merged != seat.thread_state:
        removed = without(seat.thread_state.splitlines(), merged.splitlines())
        archive.archive_lines(seat, map(without_bullet, removed), "left the thread state", seats.BY_FILE)
        thread_state.save_thread_state(seat, merged, "edited by hand")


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
    known = {(entry["sessionId"], entry["createdAt"]) for entry in session_log.all_entries(seat)}
    for entry in entries:
        if (entry["sessionId"], entry["createdAt"]) not in known:
            session_log.append_entry(seat, entry)


def _log_entry(number: int, line: str) -> Json:
    try:
        entry = json.loads(line)
    except ValueError:
        raise InvalidArgument(f"line {number}: this is not JSON.") from None
    match entry:
        case {"sessionId": str(), "createdAt": str(), "summary": str()}:
            return dict(entry)
    raise InvalidArgument(f"line {number}: an entry needs a sessionId, a createdAt and a summary.")


def _render_current(seat: Seat) -> str:
    entries = session_log.recent_entries(seat, 8)
    lines = "".join(f"- [{entry['createdAt']}] {shorten(entry['summary'], 220)}\n" for entry in entries)
    return f"# CTO Current Context\n\n## Recent CTO sessions\n{lines}"


FIXED = {
    ".gitignore": Document(lambda seat: "*\n"),  # first, so that git never sees the others
    seats.IDENTITY_FILE: Document(identity_file.render, identity_file.adopt),
    seats.MEMORY_FILE: Document(lambda seat: facts.document_of(seat).render(), _adopt_memory),
    seats.THREAD_STATE_FILE: Document(thread_state.render_thread_state, _adopt_thread_state),
    seats.ARCHIVE_FILE: Document(archive.render_archive, _adopt_archive),
    seats.SESSION_LOG_FILE: Document(_render_session_log, _adopt_session_log),
    seats.CURRENT_FILE: Document(_render_current),
}
