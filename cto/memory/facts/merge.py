"""Merging two edits of one text, line by line."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

MOST_COMPARISONS = 250_000


def merge_lines(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    """Two edits of one text, with no conflicts: what either removed is gone, and what either added is kept in place."""
    our_removals, our_additions = _changes(base, ours)
    their_removals, their_additions = _changes(base, theirs)
    merged: list[str] = []
    for index in range(len(base) + 1):
        added = our_additions.get(index, [])
        merged += added + without(their_additions.get(index, []), added)
        if index < len(base) and index not in our_removals and index not in their_removals:
            merged.append(base[index])
    return merged


def merge_text(base: str, ours: str, theirs: str) -> str:
    if base in (ours, theirs):  # comparing many equal lines takes quadratic time
        return "\n".join((theirs if base == ours else ours).splitlines()).strip()
    return "\n".join(merge_lines(base.splitlines(), ours.splitlines(), theirs.splitlines())).strip()


def without(lines: list[str], others: list[str]) -> list[str]:
    """The lines that are left when each of the others cancels one equal line."""
    unmatched = Counter(others)
    left = []
    for line in lines:
        unmatched[line] -= 1
        if unmatched[line] < 0:
            left.append(line)
    return left


def rewordings(base: list[str], edited: list[str]) -> Iterator[tuple[str, str]]:
    """Each line that was rewritten where it stood, with its new text. No line may occur twice in a list."""
    unchanged = set(base) & set(edited)
    for _, start, end, new_start, new_end in SequenceMatcher(a=base, b=edited, autojunk=False).get_opcodes():
        gone = [line for line in base[start:end] if line not in unchanged]
        new = {line: set(line.casefold().split()) for line in edited[new_start:new_end] if line not in unchanged}
        for line in list(gone) if len(gone) * len(new) <= MOST_COMPARISONS else ():
            words = set(line.casefold().split())
            likeness, closest = max(
                ((len(words & its) / len(words | its), each) for each, its in new.items()), default=(0, "")
            )
            if likeness >= 0.5:
                yield line, closest
                gone.remove(line)
                del new[closest]
        if len(gone) == len(new):
            yield from zip(gone, new, strict=True)


def _changes(base: list[str], edited: list[str]) -> tuple[set[int], dict[int, list[str]]]:
    """The indexes removed from the base, and the lines inserted before each index."""
    removals: set[int] = set()
    additions: dict[int, list[str]] = {}
    for kind, start, end, new_start, new_end in SequenceMatcher(a=base, b=edited, autojunk=False).get_opcodes():
        if kind != "equal":
            removals.update(range(start, end))
            additions[end] = edited[new_start:new_end]
    return removals, additions
