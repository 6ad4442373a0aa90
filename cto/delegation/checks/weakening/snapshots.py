"""Files of recorded results, as Jest, Vitest and syrupy write them."""

import regex

_ENTRIES = {
    ".snap": regex.compile(
        r"^exports\[`((?:[^`\\]|\\.)*+)`\] = `(?:[^`\\$]|\\.|\$(?!\{))*+`;$", regex.MULTILINE | regex.DOTALL
    ),
    ".ambr": regex.compile(r"^# name: (.*)\n(?:(?!# ---$).*\n)*+# ---$", regex.MULTILINE),
}
SUFFIXES = tuple(_ENTRIES)


def only_grow(suffix: str, old: str, new: str) -> bool:
    """Whether each old entry is still the only one of its name, and all that is around the entries is the same."""
    entry = _ENTRIES[suffix]
    after = [(found[1], found[0]) for found in entry.finditer(new)]
    before = {(found[1], found[0]) for found in entry.finditer(old)}
    has_same_frame = entry.sub("", old).split() == entry.sub("", new).split()
    return bool(before) and has_same_frame and before <= set(after) and len(dict(after)) == len(after)
