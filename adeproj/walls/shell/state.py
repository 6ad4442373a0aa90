"""What is known of a shell part-way through a command."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from adeproj.walls.shell.call import Call
from adeproj.walls.shell.paths import check_write, in_lane, locate
from adeproj.walls.shell.reading import Finding, Reading, Scene
from adeproj.walls.shell.syntax import Syntax, TooIntricate
from adeproj.walls.shell.words import TEMPORARY, UNKNOWN, joined

_DEEPEST, _MOST_STEPS = 80, 10_000
# By custom, these name the program that they are called after.
_PROGRAM_VARIABLE = re.compile(
    r"(PYTHON3?|PY|PIP|PYTEST|UV|NODE|NPM|NPX|PNPM|YARN|CC|CXX|MAKE|CMAKE|GO|CARGO|JAVA|RUBY|GIT|DOCKER|SHELL|BASH)"
    r"(?:_?(?:BIN|EXE|CMD))?"
)
_USUAL_VALUES = {"TMPDIR": TEMPORARY, "$": "100", "!": "100", "?": "0", "RANDOM": "1"}

Function = Callable[["Shell", str | None], str]


@dataclass
class Progress:
    """Shared by a shell and its subshells."""

    reading: Reading = field(default_factory=Reading)
    uncalled: dict[Function, "Shell"] = field(default_factory=dict)
    remotes_changed: bool = False
    depth: int = 0
    steps: int = 0


@dataclass
class Shell:
    scene: Scene
    folder: Path | None
    variables: dict[str, str] = field(default_factory=dict)
    arguments: list[str] | None = None
    folder_stack: tuple[Path | None, ...] = ()
    functions: dict[str, Function] = field(default_factory=dict)
    syntax: Syntax = field(default_factory=Syntax)
    progress: Progress = field(default_factory=Progress)
    is_disposable: bool = False
    """It runs in a new container, whose files and system go with it."""
    _reassigned: list[str] = field(default_factory=list)

    def fork(self) -> "Shell":
        return replace(self, variables=dict(self.variables), functions=dict(self.functions), _reassigned=[])

    def call(self, program: str, args: list[str], stdin: str | None) -> Call:
        return Call(
            program=program, args=args, stdin=stdin, folder=self.folder, scene=self.scene, environment=self.variables
        )

    def hold(self, findings: Iterable[Finding]) -> None:
        known = self.progress.reading.findings
        excused = ("delete-outside", "write-outside", "system") if self.is_disposable else ()
        known.extend(finding for finding in findings if finding not in known and finding.rule not in excused)

    def write(self, target: str) -> None:
        self.progress.reading.does_more |= not target.startswith(("/dev/null", "/dev/std"))
        self.hold(check_write(target, self.call("", [], None)))

    def look_up(self, name: str) -> str | None:
        if self.arguments is not None and name in ("@", "*"):
            return joined(self.arguments[1:])
        if self.arguments is not None and re.fullmatch("[0-9]", name):
            return "".join(self.arguments[int(name) : int(name) + 1])
        if name in self.variables:
            return self.variables[name]
        if program := _PROGRAM_VARIABLE.fullmatch(name):
            return "sh" if program[1] == "SHELL" else program[1].lower()
        return {"HOME": str(self.scene.home), "PWD": str(self.folder or UNKNOWN), **_USUAL_VALUES}.get(name)

    def assign(self, name: str, value: str) -> None:
        if self.variables.get(name, value) != value:
            self._reassigned.append(name)
        self.variables[name] = value

    def define(self, name: str, function: Function) -> None:
        self.functions[name] = function
        self.progress.uncalled[function] = self

    def enter(self, word: str) -> None:
        self.variables["OLDPWD"] = str(self.folder or UNKNOWN)
        self.folder = locate(word, self.folder)

    @contextlib.contextmanager
    def setting(self, values: dict[str, str]) -> Iterator[None]:
        before = {name: self.variables[name] for name in values if name in self.variables}
        self.variables |= values
        yield
        self.variables = {name: value for name, value in self.variables.items() if name not in values} | before

    @contextlib.contextmanager
    def perhaps(self) -> Iterator[None]:
        """Around statements that may not run: what they change could have either value afterwards."""
        folder, mark = self.folder, len(self._reassigned)
        yield
        self.variables |= dict.fromkeys(self._reassigned[mark:], UNKNOWN)
        if in_lane(self.folder, self.scene) and not in_lane(folder, self.scene):
            self.folder = folder

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        self.progress.depth += 1
        self.progress.steps += 1
        if self.progress.depth > _DEEPEST or self.progress.steps > _MOST_STEPS or self.syntax.is_overdue:
            raise TooIntricate
        yield
        self.progress.depth -= 1
