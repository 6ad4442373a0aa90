import importlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def test_no_possessive_group_is_left_to_re():
    """Python before 3.11.5, which Debian 12 has, matches one wrongly. Use `regex`, or an atomic group."""
    sources = (path for package in ("adeproj", "cto", "linear", "sync") for path in (ROOT / package).rglob("*.py"))
    names = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sources
        if POSSESSIVE_GROUP.search(path.read_text())
    ]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    values += [each for value in values if isinstance(value, dict) for each in value.values()]
    assert names
    assert [
        each.pattern for each in values if isinstance(each, re.Pattern) and POSSESSIVE_GROUP.search(each.pattern)
    ] == []
