"""Slack's mentions, links and entities as plain text."""

import re
from collections.abc import Mapping

_BRACKETED = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")


def plain_text(text: str, names: Mapping[str, str]) -> str:
    """Return the text as people saw it. `names` has those of the users and the public channels, by id."""
    text = _BRACKETED.sub(lambda found: _spelled_out(found[1], found[2] or "", names), text)
    # Slack escapes only these three, so `&copy=1` in an address has to stay.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _spelled_out(target: str, label: str, names: Mapping[str, str]) -> str:
    if target[0] in "@#":
        return target[0] + (names.get(target[1:]) or label or target[1:])
    if target[0] == "!":  # such as `!here`, a group or a date
        return label or "@" + target[1:].partition("^")[0]
    if label and label in (target.partition(":")[2].removeprefix("//"), target):
        return label
    return f"{label} ({target})" if label else target
