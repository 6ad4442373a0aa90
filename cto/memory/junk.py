"""Telling a summary from what a weak model sometimes gives in its place."""

import zlib

from adeproj.core.text import one_line, size

LEAST_VARIETY = 0.3  # prose deflates to about half its size, and a loop to far less
ECHO_CHARACTERS = 60


def is_junk(summary: str, *, earlier: str, asked: str) -> bool:
    """`asked` is all that the model was sent, but for the earlier summary, which it may well repeat."""
    blank = not any(map(str.isalpha, summary))
    thinner = size(summary) * 3 < size(earlier)
    looping = len(zlib.compress(summary.encode())) < size(summary) * LEAST_VARIETY
    return blank or thinner or looping or _echoes(one_line(summary), one_line(asked))


def _echoes(summary: str, asked: str) -> bool:
    """Whether most of it is copied in long runs."""
    runs = [summary[start : start + ECHO_CHARACTERS] for start in range(0, len(summary), ECHO_CHARACTERS // 4)]
    return sum(run in asked for run in runs if len(run) == ECHO_CHARACTERS) * 2 > max(len(runs) - 4, 0)
