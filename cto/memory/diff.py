import re
from difflib import SequenceMatcher
from typing import Literal

from adeproj.core.wire import Wire

MOST_WORDS = 600


class Run(Wire):
    change: Literal["same", "removed", "added"]
    text: str


def diff(before: str, after: str) -> list[Run]:
    """By words, or by lines for a long text, where words would take too long."""
    old, new = (re.findall(r"\s+|\w+|.", text) for text in (before, after))
    if len(old) + len(new) > MOST_WORDS * 4:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    runs = []
    for kind, start, end, new_start, new_end in SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes():
        runs.append(Run(change="same" if kind == "equal" else "removed", text="".join(old[start:end])))
        runs.append(Run(change="added", text="" if kind == "equal" else "".join(new[new_start:new_end])))
    return [run for run in runs if run.text]
