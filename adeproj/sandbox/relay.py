"""The first process in a sandbox. It runs the program, and carries connections between the loopback and the server.

No signal from inside can end it, and when it exits the kernel ends all the others. It starts with every command, so it
imports little. Its arguments are the proxy's socket, `PORT,…` to lead there, `DESCRIPTOR:PORT,…` for the listeners that
lead in, and the command.
"""

import os
import signal
import socket
import sys
from _thread import start_new_thread
from collections.abc import Callable

CHUNK = 65536


def main(proxy: str, ports: str, doors: str, *command: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ways: list[tuple[socket.socket, socket.AddressFamily, str | tuple[str, int]]] = [
        (socket.create_server(("127.0.0.1", int(port))), socket.AF_UNIX, proxy) for port in ports.split(",")
    ]
    for door in filter(None, doors.split(",")):
        descriptor, port = map(int, door.split(":"))
        os.set_inheritable(descriptor, False)
        ways.append((socket.socket(fileno=descriptor), socket.AF_INET, ("127.0.0.1", port)))
    try:
        program = os.posix_spawnp(command[0], command, os.environ, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        sys.stderr.write(f"{command[0]}: {error.strerror}\n")
        return 127
    for way in ways:
        start_new_thread(_serve, way)
    while (ended := os.wait())[0] != program:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _serve(listener: socket.socket, family: socket.AddressFamily, address: str | tuple[str, int]) -> None:
    while True:
        _quietly(lambda: start_new_thread(_quietly, (_join, listener.accept()[0], socket.socket(family), address)))


def _join(near: socket.socket, far: socket.socket, address: str | tuple[str, int]) -> None:
    """Each closes once neither thread holds it."""
    far.connect(address)
    (far if near.family == socket.AF_UNIX else near).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    start_new_thread(_quietly, (_copy, far, near))
    _copy(near, far)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    try:
        while chunk := source.recv(CHUNK):
            sink.sendall(chunk)
    finally:
        sink.shutdown(socket.SHUT_WR)


def _quietly(work: Callable[..., object], *args: object) -> None:
    """A broken connection must not show in the program's output."""
    try:
        work(*args)
    except OSError:
        return


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
