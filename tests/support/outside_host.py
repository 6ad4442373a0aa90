"""A host that no project allows, which counts whatever reaches it."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass


@dataclass
class OutsideHost:
    listener: socket.socket

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.listener.getsockname()[1]}"

    def arrivals(self) -> list[bytes]:
        """Return the start of what each connection since the last call has sent, which may be nothing."""
        found = []
        with suppress(BlockingIOError):
            while True:
                with self.listener.accept()[0] as line:
                    found.append(b"")
                    with suppress(OSError):
                        found[-1] = line.recv(60, socket.MSG_DONTWAIT)
        return found


@contextmanager
def outside_host() -> Iterator[OutsideHost]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield OutsideHost(listener)
