"""Runs a command on a PTY. Each line in is `{"data"}` or `{"cols", "rows"}`, and each line out an update of the screen.

Its arguments are the columns, the rows and the command.
"""

import json
import os
import pty
import select
import signal
import sys
import termios
import time
from contextlib import suppress

from adeproj.sandbox.terminal.emulator import Emulator

CHUNK, MOST_UNREAD = 4096, 1024 * 1024
UPDATE_SECONDS, IDLE_SECONDS = 1 / 30, 0.25
STDIN = 0


class Bridge:
    def __init__(self, terminal: int, columns: int, rows: int) -> None:
        self._terminal, self._emulator = terminal, Emulator(columns, rows, self._type)
        self._orders, self._typed = b"", b""
        self._changed, self._next_update = True, 0.0

    def step(self) -> None:
        wait = max(self._next_update - time.monotonic(), 0) if self._changed else IDLE_SECONDS
        readable, writable, _ = select.select(
            [STDIN, self._terminal], [self._terminal] if self._typed else [], [], wait
        )
        if STDIN in readable:
            self._take_orders()
        if writable:
            with suppress(OSError):
                self._typed = self._typed[os.write(self._terminal, self._typed) :]
        if self._terminal in readable and not self._read():
            time.sleep(UPDATE_SECONDS)  # nothing holds its other end, so it stays readable
        if self._changed and time.monotonic() >= self._next_update:
            self._report()

    def finish(self) -> None:
        deadline = time.monotonic() + 1  # something in the background may print on
        while self._read() and time.monotonic() < deadline:
            pass
        self._report()

    def _read(self) -> bool:
        try:
            data = os.read(self._terminal, CHUNK)
        except OSError:
            return False
        self._emulator.feed(data)
        self._changed = True
        return bool(data)

    def _take_orders(self) -> None:
        if not (received := os.read(STDIN, 16 * CHUNK)):
            sys.exit(1)
        *lines, self._orders = (self._orders + received).split(b"\n")
        for order in map(json.loads, lines):
            if "data" in order:
                self._type(order["data"])
            else:
                self._emulator.resize(order["cols"], order["rows"])
                termios.tcsetwinsize(self._terminal, (order["rows"], order["cols"]))
                self._changed = True

    def _type(self, text: str) -> None:
        if len(self._typed) < MOST_UNREAD:
            self._typed += text.encode()

    def _report(self) -> None:
        sys.stdout.write(json.dumps(self._emulator.update(), separators=(",", ":")) + "\n")
        sys.stdout.flush()
        self._changed, self._next_update = False, time.monotonic() + UPDATE_SECONDS


def main(columns: int, rows: int, command: list[str]) -> int:
    shell, terminal = pty.fork()
    if shell == 0:
        termios.tcsetwinsize(STDIN, (rows, columns))
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGPIPE):  # the server may ignore them
            signal.signal(number, signal.SIG_DFL)
        os.execvp(command[0], command)
    os.set_blocking(terminal, False)
    bridge = Bridge(terminal, columns, rows)
    while not (ended := os.waitpid(shell, os.WNOHANG))[0]:
        bridge.step()
    bridge.finish()
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
