from hypothesis import given
from hypothesis import strategies as st

from adeproj.chat.terminals.screen import Update
from adeproj.sandbox.terminal.emulator import Emulator

PIECES = ["\x1b", "[", "?", ">", ";", ":", "1049", "38;5", "0", "9", *"hlmHJKrSTLMP@nc", "\n", "å", "漢", "\x1b\\"]


def shown(*chunks, rows=3):
    emulator = Emulator(20, rows, lambda reply: None)
    for chunk in chunks:
        emulator.resize(*chunk) if isinstance(chunk, tuple) else emulator.feed(chunk)
    return Update.model_validate(emulator.update())


def texts(lines):
    return ["".join(run.text for run in line).rstrip() for line in lines]


def test_a_full_screen_program_leaves_the_first_screen_and_the_scrollback_as_they_were():
    update = shown(b"a\r\nb\r\nc\r\nd", b"\x1b[?1049h1\r\n2\r\n3\r\n4", b"\x1b[?1049l!")
    assert (texts(update.scrolled_off), texts(update.screen.lines)) == (["a"], ["b", "c", "d!"])


def test_colours_and_modes_are_reported_and_unknown_sequences_leave_no_mark():
    data = "\x1b[>4;2m\x1b[?4mx\x1bPzz\x1b\\\x1b[1;33må\x1b[0;48;5;196m漢\x1b[?1h\x1b[?25l".encode()
    for screen in (shown(data).screen, shown(*(bytes([each]) for each in data)).screen):
        runs = [(run.text, run.fg, run.bg, run.styles) for run in screen.lines[0]]
        assert runs == [("x", None, None, []), ("å", "yellow", None, ["bold"]), ("漢", None, "ff0000", [])]
        assert screen.application_keys


def test_shrinking_loses_no_line():
    assert texts(shown(b"a\r\nb", (20, 2), rows=9).screen.lines) == ["a", "b"]
    update = shown(b"a\r\nb\r\nc", (20, 2))
    assert (texts(update.scrolled_off), texts(update.screen.lines)) == (["a"], ["b", "c"])


@given(st.lists(st.sampled_from([*(piece.encode() for piece in PIECES), b"\xff", (5, 2), (30, 6)]), max_size=40))
def test_no_output_breaks_it(chunks):
    screen = shown(*chunks).screen
    assert len(screen.lines) == screen.rows


def test_a_sequence_on_which_pyte_fails_costs_no_text():
    assert texts(shown(b"one \x1b[5Jtwo \x1b[3Kthree").screen.lines)[0] == "one two three"
