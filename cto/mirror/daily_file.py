"""daily/DATE.md. Its format has no room for a revision, so an older copy is told by what it lacks.

The server only appends. A copy that stops short of the last lines is thus either older, or someone removed them.
"""

from datetime import date
from difflib import get_close_matches

from cto import seats
from cto.memory import journal
from cto.memory.decisions.lines import unmarked
from cto.memory.facts.merge import without
from cto.memory.forgetting import lines as forget_lines
from cto.models import JournalEntry, Seat

MOST_COMPARISONS, LONGEST_COMPARED = 2500, 400


def adopt(seat: Seat, base: str, edited: str, *, day: date, put_back: bool = False) -> None:
    """Take in an edit. With `put_back`, the file is known to be older than the last one written."""
    old, in_file = _lines(base, day), _lines(edited, day)
    new = forget_lines.without_forgotten(seat, seats.daily_file(day), in_file)
    unseen = _written_after(seat, day, old, new)
    is_edited_besides = without(old, new) != unseen or bool(without(new, old))
    if put_back or new != in_file or (is_edited_besides and len(unseen) < len(old)):
        new += unseen
    journal.apply_edit(seat.pk, day, old, new, seats.BY_FILE)


def _lines(text: str, day: date) -> list[str]:
    return [line for line in unmarked(text).splitlines() if line.strip() not in ("", f"# {day.isoformat()}")]


def _written_after(seat: Seat, day: date, old: list[str], new: list[str]) -> list[str]:
    """Return the server's lines that follow the last one which the copy has, as it was or reworded."""
    gone, added = without(old, new), without(new, old)
    seen = set(new)
    if len(gone) * len(added) <= MOST_COMPARISONS:
        starts = {line[:LONGEST_COMPARED]: line for line in gone}
        close = (get_close_matches(line[:LONGEST_COMPARED], starts, n=1, cutoff=0.7) for line in added)
        seen |= {starts[match] for matches in close for match in matches}
    last = max((place for place, line in enumerate(old) if line in seen), default=-1)
    servers = set(journal.entries_on(seat, day).filter(via=JournalEntry.Via.SERVER).values_list("line", flat=True))
    return [line for line in old[last + 1 :] if line in servers]
