"""One run of one program, and ways to read its arguments."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from adeproj.walls.shell.reading import Finding, Rule, Scene
from adeproj.walls.shell.words import shown

_CONSEQUENCES: dict[Rule, str] = {
    "send": "sends something to another machine or person",
    "pay": "may move money",
    "publish": "publishes something",
    "deploy": "deploys or changes something that is live",
    "drop-data": "destroys data",
    "delete-outside": "deletes outside the lane",
    "write-outside": "writes outside the lane",
    "discard-work": "discards work that git can't bring back",
    "credentials": "changes credentials or access",
    "force-push": "rewrites or deletes history on a remote",
    "foreign-repository": "writes to a repository that may not be the project's own",
    "system": "changes the system",
    "unreadable": "does something that its text doesn't tell",
}
_OPTIONS_BETWEEN = r"(?: [-+]\S*(?: [^- ]\S*)?)* "


@dataclass(frozen=True)
class Options:
    given: list[tuple[str, str]]
    operands: list[str]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.given if name in names.split()]


def split_options(args: list[str], valued: str = "", *, leading: bool = False) -> Options:
    """`valued` names the options that take a value. With `leading`, options end at the first operand."""
    takes_value, pending = valued.split(), args[::-1]
    options = Options([], [])
    while pending:
        arg = pending.pop()
        if arg == "--":
            break
        if arg == "-" or not arg.startswith("-"):
            options.operands.append(arg)
            if leading:
                break
        elif arg.startswith("--") or arg in takes_value:
            name, equals, value = arg.partition("=")
            options.given.append((name, pending.pop() if name in takes_value and not equals and pending else value))
        else:
            for end, letter in enumerate(arg[1:], 2):
                if f"-{letter}" in takes_value:
                    options.given.append((f"-{letter}", arg[end:] or (pending.pop() if pending else "")))
                    break
                options.given.append((f"-{letter}", ""))
    options.operands.extend(reversed(pending))
    return options


@dataclass(frozen=True, kw_only=True)
class Call:
    program: str
    """Without its folder."""
    args: list[str]
    stdin: str | None
    """None if nothing is piped in."""
    folder: Path | None
    """None after a `cd` to somewhere unknown."""
    scene: Scene
    environment: Mapping[str, str] = field(default_factory=dict)
    """The variables that the command itself has set."""

    def finding(self, rule: Rule, consequence: str = "") -> Finding:
        command = shown(" ".join([self.program, *self.args]))
        return Finding(rule, f"`{command}` {consequence or _CONSEQUENCES[rule]}.")

    def says(self, phrase: str) -> bool:
        """Whether the arguments start with a pattern, at each space of which any options may come."""
        line = "".join(" " + (re.sub(r"\s", "_", arg[:200]) or "_") for arg in self.args[:60])
        return bool(re.match(f" (?:{phrase})".replace(" ", _OPTIONS_BETWEEN) + r"(?!\S)", line))

    @property
    def only_rehearses(self) -> bool:
        args = self.args[: self.args.index("--")] if "--" in self.args else self.args
        flags = (arg for before, arg in zip(["", *args], args, strict=False) if before not in ("-m", "-d", "-s", "-b"))
        return args in (["-h"], ["--version"]) or any(
            re.fullmatch(r"--?help|--dry-?run(=(true|client|server))?", flag) for flag in flags
        )


@dataclass(frozen=True)
class Inner:
    """A command that another program runs."""

    words: list[str] = field(default_factory=list)
    """A command, or else the script's arguments."""
    script: str | None = None
    folder: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    same_shell: bool = False
    is_disposable: bool = False
    takes_input: bool = False
    """The wrapper has used up what was piped in."""
