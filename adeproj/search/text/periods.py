"""The days, months and years that a query names."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

Period = tuple[date, date]
"""Its first day, and the day after its last."""

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_WORDED = re.compile(
    rf"\b(?:{_DAY}\s+(?:of\s+)?)?({'|'.join(_MONTHS)})\b(?:\s+{_DAY})?(?:,?\s*(\d{{4}})\b)?", re.I | re.A
)
_ISO = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b")
_YEAR = re.compile(r"\b(?:in|of|during)\s+(\d{4})\b", re.I)


def named_in(query: str, years: range) -> list[list[Period]]:
    """Each entry is one clue, which any of its periods meets. A day gives two: itself and its month.

    A date with no year may be in any of `years`.
    """
    clues = []
    for year, month, day in _dates(query):
        with suppress(ValueError, OverflowError):  # the 31st of February is only words
            possible = [year] if year else years
            clues.append([_month(each, month) for each in possible])
            if day:
                days = [date(each, month, day) for each in possible]
                clues.append([(each, each + timedelta(days=1)) for each in days])
    named_years = {int(year) for year in _YEAR.findall(query)}
    return clues + [[(date(year, 1, 1), date(year + 1, 1, 1))] for year in sorted(named_years) if 0 < year < 9999]


def _dates(query: str) -> Iterator[tuple[int, int, int]]:
    """Year, month and day, with 0 for what is not given."""
    for day, month, day_after, year in _WORDED.findall(query):
        if month.lower() != "may" or day or day_after or year or re.search(r"\bin may\b", query, re.I):
            yield int(year or 0), _MONTHS.index(month.title()) + 1, int(day or day_after or 0)
    for year, month, day in _ISO.findall(query):
        yield int(year), int(month), int(day or 0)


def _month(year: int, month: int) -> Period:
    first = date(year, month, 1)
    return first, first + timedelta(days=calendar.monthrange(year, month)[1])
