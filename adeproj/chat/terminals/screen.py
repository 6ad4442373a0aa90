"""What a terminal shows. It comes from inside a sandbox, so it is validated."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from adeproj.core.wire import Json, Wire
from adeproj.sandbox.terminal.emulator import SCROLLBACK_LINES

MOST_COLUMNS, MOST_ROWS = 500, 200
Colour = Annotated[str, Field(pattern=r"^[a-z0-9]{3,16}$")]
"""A name such as `red` or `brightred`, or six hex digits."""


class Run(Wire):
    text: str
    fg: Colour | None
    bg: Colour | None
    styles: list[Literal["bold", "italics", "underscore", "strikethrough", "reverse", "cursor"]]


class Screen(Wire):
    cols: int
    rows: int
    lines: list[list[Run]] = Field(max_length=MOST_ROWS)
    scrolled: int = Field(ge=0)
    """How many lines have ever left it at the top."""
    application_keys: bool
    bracketed_paste: bool


class Update(Wire):
    screen: Screen
    scrolled_off: list[list[Run]] = Field(max_length=SCROLLBACK_LINES)
    data: str


@dataclass
class View:
    """As JSON, the way it is stored and sent."""

    version: int = 0
    screen: Json | None = None
    scrollback: list[list[Json]] = field(default_factory=list)

    @property
    def scrolled(self) -> int:
        return int(self.screen["scrolled"]) if self.screen else 0

    def take(self, update: Json) -> None:
        self.version, self.screen = self.version + 1, update["screen"]
        self.scrollback = [*self.scrollback, *update["scrolledOff"]][-SCROLLBACK_LINES:]

    def scrolled_off_since(self, scrolled: int) -> list[list[Json]]:
        return self.scrollback[-count:] if (count := self.scrolled - scrolled) > 0 else []

    def as_text(self) -> str:
        lines = [*self.scrollback, *(self.screen["lines"] if self.screen else [])]
        return "\n".join("".join(run["text"] for run in line).rstrip() for line in lines).rstrip()
