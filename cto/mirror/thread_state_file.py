"""thread-state.md. The server rewrites its sections, so what a person writes there moves above them."""

import re

from adeproj.core.errors import Conflict
from adeproj.core.wire import iso
from cto import seats
from cto.memory.archive import archive_lines
from cto.memory.compaction.thread_state import TITLE, ThreadState, save_thread_state
from cto.memory.decisions.lines import unmarked
from cto.memory.facts.document import without_bullet
from cto.memory.facts.merge import merge_lines, without
from cto.models import ArchivedLine, Fact, Revision, Seat

_STAMP = re.compile(r"^_Updated .*_[ \t]*$", re.MULTILINE)
_EXCHANGE = re.compile(r"- \d{4}-\d\d-\d\d \d\d:\d\d .* → .*")


def adopt(seat: Seat, base: str, edited: str) -> None:
    _check_nothing_forgotten_since(seat, base, edited)
    current, old, new = ThreadState.parse(seat.thread_state), _parse(base), _parse(edited)
    if not current.section_lines() and _STAMP.search(edited):  # the folder came from another project
        state = new
        state.notes = merge_lines(old.notes, current.notes, new.notes)
    elif _STAMP.search(edited) and _STAMP.findall(edited) != _STAMP.findall(base):
        state = _with_additions_of_older_copy(seat, current, new)
    else:
        state = _merged(old, current, new)
    if state.render() != seat.thread_state:
        removed = without(current.notes + current.section_lines(), state.notes + state.section_lines())
        archive_lines(seat, map(without_bullet, removed), Fact.REMOVED, seats.BY_FILE)
        save_thread_state(seat, state.render(), "edited by hand")


def _check_nothing_forgotten_since(seat: Seat, base: str, edited: str) -> None:
    forgetting = Revision.objects.filter(seat=seat, kind=Revision.Kind.FORGET).last()
    if forgetting and (stamp := _STAMP.search(edited)) and stamp[0] not in base:
        written = stamp[0].split()[1]
        if written < iso(forgetting.created_at):
            raise Conflict("this copy is from before something was forgotten, and could bring it back. Delete it.")


def _merged(old: ThreadState, current: ThreadState, new: ThreadState) -> ThreadState:
    written = without(new.section_lines(), old.section_lines())
    removed = without(old.section_lines(), new.section_lines())
    return ThreadState(
        notes=merge_lines(old.notes, current.notes, new.notes + written),
        decisions=without(current.decisions, removed),
        exchanges=without(current.exchanges, removed),
        summary=without(current.summary, removed),
    )


def _with_additions_of_older_copy(seat: Seat, current: ThreadState, new: ThreadState) -> ThreadState:
    """What an older copy lacks was not removed, and what the server has dropped since was not added."""
    dropped = set(ArchivedLine.objects.filter(seat=seat).values_list("text", flat=True))
    unknown = without(new.notes + new.section_lines(), current.notes + current.section_lines())
    added = [line for line in unknown if not ({line, without_bullet(line)} & dropped or _EXCHANGE.fullmatch(line))]
    return ThreadState(current.notes + added, current.decisions, current.exchanges, current.summary)


def _parse(text: str) -> ThreadState:
    lines = _STAMP.sub("", unmarked(text)).splitlines()
    return ThreadState.parse("\n".join(line for line in lines if line.rstrip() != TITLE))
