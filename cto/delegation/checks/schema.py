"""What is checked, and what came of it. `Check` and `Step` go into a tool's schema, so their docstrings are terse."""

import math
from collections.abc import Set
from typing import Literal, Self

import httpx
import regex
from pydantic import Field, model_validator

from adeproj.core.text import shorten, storable
from adeproj.core.wire import Args, Wire

Outcome = Literal["passed", "failed", "inconclusive"]

LONGEST_FIELD = 4000
MOST_STEPS = 50
MOST_REPEATS = 10_000
# The fields that each must have, and those that it may have too.
_STEP_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    "goto": ({"target"}, set()),
    "click": ({"target"}, set()),
    "fill": ({"target"}, {"value"}),
    "press": ({"value"}, {"target"}),
    "expect": ({"value"}, {"target"}),
}
_CHECK_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    "command": ({"command"}, set()),
    "red_green": ({"command"}, set()),
    "output": ({"command", "pattern"}, set()),
    "url": ({"url"}, {"header", "serve"}),
    "journey": ({"steps"}, {"url", "serve"}),
}


class Step(Args):
    action: Literal["goto", "click", "fill", "press", "expect"]
    target: str = ""
    """Playwright selector; goto: /path"""
    value: str = ""
    """Text or key"""

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        _check_fields(self, f"The step {self.action}", *_STEP_FIELDS[self.action])
        if self.action == "goto" and not self.target.startswith("/"):
            raise ValueError("The target of goto must be a path, such as /cart.")
        return self

    def describe(self) -> str:
        return " ".join(filter(None, (self.action, self.target, self.value and f'"{self.value}"')))


class Check(Args):
    kind: Literal["command", "red_green", "url", "journey", "output"]
    """red_green: fails before, passes after. url: gives the commit's hash"""
    command: str = ""
    pattern: str = ""
    """Regex for output"""
    url: str = ""
    """/path of serve, or URL. A journey with neither waits for the live site"""
    header: str = ""
    """Holds the hash; default: body"""
    serve: str = ""
    """Command that runs the app on $PORT"""
    steps: list[Step] = Field(default_factory=list)

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        _check_fields(self, f"A check of kind {self.kind}", *_CHECK_FIELDS[self.kind])
        if len(self.steps) > MOST_STEPS:
            raise ValueError(f"A journey has at most {MOST_STEPS} steps.")
        if self.header and not regex.fullmatch(r"[A-Za-z0-9_-]+", self.header):
            raise ValueError("header must be a header's name, such as X-Commit.")
        if self.url and not self.url.startswith("/"):
            if self.serve:
                raise ValueError("With serve, url must be a path, such as /health.")
            if not _is_web_address(self.url):
                raise ValueError("url must be a path, such as /health, or an http(s) URL.")
        _check_pattern(self.pattern)
        return self

    @property
    def commands(self) -> list[str]:
        return [command for command in (self.command, self.serve) if command]

    @property
    def is_of_live_site(self) -> bool:
        return self.kind in ("url", "journey") and not self.serve and (self.url or "/").startswith("/")

    @property
    def once_landed(self) -> "Check":
        """Return what it asks of later commits: what went from red to green has only to stay green."""
        return Check(kind="command", command=self.command) if self.kind == "red_green" else self

    def in_full(self) -> str:
        return f"{self.describe()}: {self.model_dump_json(exclude_defaults=True)}"

    def describe(self) -> str:
        command, url = shorten(self.command, 80), shorten(self.url or "/", 80)
        place = f"{url} of `{shorten(self.serve, 60)}`" if self.serve else url
        if self.is_of_live_site:
            place = f"{url} of the live site"
        return {
            "command": f"`{command}` passes",
            "red_green": f"`{command}` goes from red to green",
            "output": f"`{command}` prints /{shorten(self.pattern, 60)}/",
            "url": f"{place} gives the commit's hash{self.header and f' in {shorten(self.header, 40)}'}",
            "journey": f"A {len(self.steps)}-step journey passes at {place}",
        }[self.kind]


class Result(Wire):
    check: Check
    outcome: Outcome
    summary: str
    output: str = ""
    seconds: float = 0
    flaky: bool = False
    """It failed, and then passed with nothing changed."""
    fails_on_base: bool = False
    """It is the project's test command, and is inconclusive because it fails without this work too."""
    screenshots: list[bytes] = Field(default_factory=list, exclude=True, repr=False)
    """PNG."""


def _check_fields(model: Args, subject: str, needed: Set[str], optional: Set[str]) -> None:
    given = {name: value for name, value in model if value and name not in ("kind", "action")}
    if missing := {name for name in needed if not str(given.get(name, "")).strip()}:
        raise ValueError(f"{subject} needs {' and '.join(sorted(missing))}.")
    if surplus := given.keys() - needed - optional:
        raise ValueError(f"{subject} takes no {' or '.join(sorted(surplus))}.")
    for name, value in given.items():
        if len(value) > LONGEST_FIELD:
            raise ValueError(f"{name} is longer than {LONGEST_FIELD} characters.")
        if storable(value) != value:
            raise ValueError(f"{name} holds a NUL or a lone surrogate.")


def _check_pattern(pattern: str) -> None:
    """Compiling has no timeout, and writes each counted repeat out, so that nested ones multiply."""
    of_groups = map(int, regex.findall(r"[)\s]\{0*([1-9]\d*)", pattern))
    of_characters = map(int, regex.findall(r"[^)\s]\{(\d+)", pattern))
    if math.prod(of_groups) * max([1, *of_characters]) > MOST_REPEATS:
        raise ValueError(f"pattern's repeat counts multiply to more than {MOST_REPEATS}. Use + or * instead.")
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"pattern is not a regular expression: {error}.") from None


def _is_web_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)
