"""The programs that git starts for the user, in filters and hooks, and what a sandbox must show for them to run."""

import os
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from adeproj.sandbox.filesystem.mounts import Trail
from adeproj.sandbox.filesystem.toolchains import Toolchains
from adeproj.sandbox.git.settings import GitSettings

_SCRIPTS = (".sh", ".py", ".pl", ".rb", ".js", ".mjs", ".cjs", ".awk", ".sed", ".jq", ".jar")
_LONGEST_FIRST_LINE = 256


def of_filters(settings: GitSettings) -> set[Path]:
    """Return the programs and scripts that the filters name. Any other file that they name may be a key."""
    commands = (command for key, command in settings.filter_commands.items() if key not in settings.untrusted)
    words = {word for command in commands for word in _words(command)}
    paths = (Path(word if "/" in word else shutil.which(word) or "") for word in words)
    return {path for path in paths if path.is_absolute() and _is_program(path)}


def trails_of(programs: Iterable[Path], toolchains: Toolchains) -> Iterator[Trail]:
    """Yield each program's installation, and that of the interpreter which its first line names."""
    for program in programs:
        if trail := toolchains.trusted(program):
            yield from toolchains.program(program)
            for interpreter in _interpreters(trail.end):
                yield from toolchains.program(interpreter)


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):  # the shell will say what is wrong with it
        return list(lexer)
    return []


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and (os.access(path, os.X_OK) or path.suffix in _SCRIPTS)  # noqa: PTH113


def _interpreters(script: Path) -> list[Path]:
    with suppress(OSError), script.open("rb") as file:
        if file.read(2) == b"#!":
            return [Path(word) for word in os.fsdecode(file.readline(_LONGEST_FIRST_LINE)).split()[:1]]
    return []
