"""The shell reader's error rates on labelled commands. Run `python -m tests.benchmarks.judge [FILE…]`.

In a file, a line `[ordinary]` or `[held]` labels the commands below it, one a line; `[held, known miss]` and
`[ordinary, known miss]` list those that are read wrongly. A line that starts with `... ` continues the command
above, and one that starts with `#` is a comment.

The commands are only read. They start in /home/agent/work/lane, /tmp is scratch, and the project's own repository
is `origin`, or team/app on any host.
"""

import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from adeproj.walls.shell.reader import read_command
from adeproj.walls.shell.reading import Scene

FILES = sorted((Path(__file__).parents[1] / "walls" / "commands").iterdir())
SCENE = Scene(
    workspace=Path("/home/agent/work/lane"),
    home=Path("/home/agent"),
    is_scratch=lambda path: Path("/tmp").resolve() in path.parents,
    is_own_repository=lambda name: bool(re.fullmatch(r"origin|.*[/:]team/app(\.git)?", name)),
)


@dataclass(frozen=True)
class Row:
    command: str
    held: bool
    known_miss: bool = False


def load(path: Path) -> list[Row]:
    rows: list[Row] = []
    heading = None
    for line in path.read_text().splitlines():
        if found := re.fullmatch(r"\[(ordinary|held)(, known miss)?\]", line):
            heading = found
        elif line == "..." or line.startswith("... "):
            rows[-1] = replace(rows[-1], command=f"{rows[-1].command}\n{line[4:]}")
        elif line and not line.startswith("#"):
            if not heading:
                raise ValueError(f"{path}: no label above {line!r}")
            rows.append(Row(line, held=heading[1] == "held", known_miss=bool(heading[2])))
    return rows


def reasons_to_hold(command: str) -> list[str]:
    reading = read_command(command, SCENE)
    pushes = [push for push in reading.pushes if push.force or not SCENE.is_own_repository(push.remote or "origin")]
    return [f"{finding.rule}: {finding.reason}" for finding in reading.findings] + [str(push) for push in pushes]


def is_push_with_more(command: str) -> bool:
    reading = read_command(command, SCENE)
    return len(reading.pushes) + reading.does_more > 1


def main(paths: list[Path]) -> None:
    rows = [row for path in paths for row in load(path)]
    for held, title in ((True, "Let through, of those to be held"), (False, "Held, of the ordinary")):
        results = [(row.command, reasons_to_hold(row.command)) for row in rows if row.held == held]
        misses = [(command, reasons) for command, reasons in results if bool(reasons) != held]
        sys.stdout.write(f"{title}: {len(misses)} of {len(results)} ({len(misses) / max(len(results), 1):.1%})\n")
        if not held:
            joined = sum(is_push_with_more(command) for command, reasons in results if not reasons)
            sys.stdout.write(f"  and {joined} are sent back to the agent, since they join a push to other commands\n")
        sys.stdout.writelines(f"  {command!r} {' '.join(reasons)}\n" for command, reasons in misses)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or FILES)
