"""pyte, with what it lacks of the terminal type that programs are told: a second screen, scrolling and scrollback."""

import codecs
import re
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any

import pyte
from pyte.screens import Char, Margins

TERM = "screen-256color"
SCROLLBACK_LINES = 1000
APPLICATION_KEYS, BRACKETED_PASTE, SECOND_SCREEN = 1, 2004, {47, 1047, 1049}
LONGEST_SEQUENCE = 4096
_STYLES = ("bold", "italics", "underscore", "strikethrough", "reverse")
# pyte would print these or take them for others: xterm's key protocols, parameters with colons, and device strings.
_MISREAD = re.compile(r"\x1b\[(?:[<=>][\d;]*|[\d;]*:[\d;:]*)[A-Za-z]|\x1b[P_^k][^\x1b]*\x1b\\")
_UNFINISHED = re.compile(r"\x1b(?:\[[<=>?\d;:]*|[P_^k][^\x1b]*\x1b?)?\Z")
Line = Mapping[int, Char]


class _Screen(pyte.Screen):
    def __init__(self, columns: int, lines: int, reply: Callable[[str], None]) -> None:
        self.scrolled_off: deque[Line] = deque(maxlen=SCROLLBACK_LINES)
        self.scrolled, self._reply = 0, reply
        self._first_screen: tuple[dict[int, Any], int, int] | None = None
        super().__init__(columns, lines)

    def write_process_input(self, data: str) -> None:
        self._reply(data)

    def index(self) -> None:
        top, bottom = self.margins or Margins(0, self.lines - 1)
        if top == 0 and self.cursor.y == bottom and not self._first_screen:
            self.scrolled_off.append(self.buffer[0])
            self.scrolled += 1
        super().index()

    def scroll_up(self, count: int = 1) -> None:
        self._at_row((self.margins or Margins(0, self.lines - 1)).bottom, self.index, count)

    def scroll_down(self, count: int = 1) -> None:
        self._at_row(self.margins.top if self.margins else 0, self.reverse_index, count)

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs.get("private") and SECOND_SCREEN & {*modes} and not self._first_screen:
            self._first_screen = dict(self.buffer), self.cursor.x, self.cursor.y
            self.buffer.clear()
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs.get("private") and SECOND_SCREEN & {*modes} and self._first_screen:
            (lines, x, y), self._first_screen = self._first_screen, None
            self.buffer.clear()
            self.buffer.update(lines)
            self.cursor_position(y + 1, x + 1)
        super().reset_mode(*modes, **kwargs)

    def fit(self, columns: int, lines: int) -> None:
        """pyte would cut from the top even where the bottom is empty, and lose what it cuts."""
        self.margins = None
        if (excess := self.cursor.y + 1 - lines) > 0:
            self.scroll_up(excess)
            self.cursor.y -= excess
        for row in range(lines, self.lines):
            self.buffer.pop(row, None)
        self.lines = lines
        self.resize(lines, columns)
        self.ensure_hbounds()

    def _at_row(self, row: int, step: Callable[[], None], count: int) -> None:
        before, self.cursor.y = self.cursor.y, row
        for _ in range(min(count or 1, self.lines)):
            step()
        self.cursor.y = before


class _Stream(pyte.Stream):
    csi = {**pyte.Stream.csi, "S": "scroll_up", "T": "scroll_down"}  # noqa: RUF012


class Emulator:
    def __init__(self, columns: int, lines: int, reply: Callable[[str], None]) -> None:
        self._screen = _Screen(columns, lines, reply)
        self._stream, self._decoder = _Stream(self._screen), codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished, self._unreported = "", ""

    def feed(self, data: bytes) -> None:
        self._unreported += (new := self._decoder.decode(data))
        text = self._unfinished + new
        found = _UNFINISHED.search(text, max(len(text) - LONGEST_SEQUENCE, 0))
        text, self._unfinished = (text[: found.start()], found[0]) if found else (text, "")
        for piece in re.split("(?=\x1b)", _MISREAD.sub("", text)):
            try:
                self._stream.feed(piece)
            except Exception:  # pyte fails in many ways on a sequence that it does not know, but the text is good
                with suppress(Exception):
                    self._stream.feed(re.sub(r"^\x1b\[[^@-~]*.", "", piece))

    def resize(self, columns: int, lines: int) -> None:
        self._screen.fit(columns, lines)

    def update(self) -> dict[str, Any]:
        """The whole screen, and what has scrolled off or been printed since the last update."""
        screen, cursor = self._screen, self._screen.cursor
        at = {} if cursor.hidden else {cursor.y: min(cursor.x, screen.columns - 1)}
        shown = {
            "cols": screen.columns,
            "rows": screen.lines,
            "lines": [_runs(screen.buffer[row], screen.columns, at.get(row, -1)) for row in range(screen.lines)],
            "scrolled": screen.scrolled,
            "applicationKeys": APPLICATION_KEYS << 5 in screen.mode,  # so pyte marks a private mode
            "bracketedPaste": BRACKETED_PASTE << 5 in screen.mode,
        }
        scrolled_off = [_runs(line, screen.columns, -1) for line in screen.scrolled_off]
        screen.scrolled_off.clear()
        data, self._unreported = self._unreported, ""
        return {"screen": shown, "scrolledOff": scrolled_off, "data": data}


def _runs(line: Line, columns: int, cursor: int) -> list[dict[str, Any]]:
    def look(column: int) -> tuple[str, str, list[str]]:
        char = line[column]
        return char.fg, char.bg, [name for name in _STYLES if getattr(char, name)] + ["cursor"] * (column == cursor)

    used = (
        column for column in line if line[column].data != " " or line[column].bg != "default" or line[column].reverse
    )
    width = min(max([cursor, *used]) + 1, columns)
    return [
        {"text": "".join(line[column].data for column in run), "fg": _colour(fg), "bg": _colour(bg), "styles": styles}
        for (fg, bg, styles), run in groupby(range(width), look)
    ]


def _colour(name: str) -> str | None:
    return None if name == "default" else name.replace("brown", "yellow").replace("bfight", "bright")  # pyte's typo
