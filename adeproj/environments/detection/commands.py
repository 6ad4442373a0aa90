"""Reading the shell lines of a workflow, a tox file or a Makefile."""

import re
import shlex
from contextlib import suppress
from itertools import pairwise

Words = list[str]
_SEPARATORS = re.compile(r"\n|&&|\|\||;|\|")
_WHICH = re.compile(r"(?:`|\$\()which (\S+?)[`)]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*")


def commands_in(script: str) -> list[Words]:
    """Return the words of each simple command, without the variables that are set before it."""
    commands = []
    for line in _SEPARATORS.split(_WHICH.sub(r"\1", re.sub(r"\\\r?\n", " ", script))):
        with suppress(ValueError):  # a quote that spans a separator
            words = shlex.split(line, comments=True)
            while words and _ASSIGNMENT.fullmatch(words[0]):
                words.pop(0)
            commands += [words] if words else []
    return commands


def after(words: Words, *start: str) -> Words | None:
    """Return the words that follow the first run of `start`, or None if there is none."""
    places = range(len(words) - len(start) + 1)
    return next((words[at + len(start) :] for at in places if tuple(words[at : at + len(start)]) == start), None)


def values_of(words: Words, *options: str) -> list[str]:
    """Return what is given for these options, as `--name value` or `--name=value`."""
    apart = [value for name, value in pairwise(words) if name in options]
    return apart + [word.partition("=")[2] for word in words if "=" in word and word.partition("=")[0] in options]


def joined(*steps: str) -> str:
    return " && ".join(dict.fromkeys(filter(None, steps)))
