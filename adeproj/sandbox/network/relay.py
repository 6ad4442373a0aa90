"""The first process in a sandbox. It runs the program, and carries connections between the loopback and the server.

No signal from inside can end it, and when it exits the kernel ends all the others. It starts with every command, so it
imports little. Its arguments are `ADDRESS,PORT,SOCKET,TUNNEL;…` for the listeners that lead out, `DESCRIPTOR:PORT,…`
for those that lead in, and the command.
"""

import os
import signal
import socket
import sys
from _thread import start_new_thread
from collections.abc import Callable

CHUNK = 65536
HELD_BACK = "ADE_SET_"
"""Before the name of a project's variable, until here. Outside, one such as LD_PRELOAD would escape the sandbox."""
Address = str | tuple[str, int]


def main(forwards: str, doors: str, *command: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ways: list[tuple[socket.socket, socket.AddressFamily, Address, str]] = []
    for forward in forwards.split(";"):
        address, number, path, tunnel = forward.split(",")
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        ways.append((socket.create_server((address, int(number)), family=family), socket.AF_UNIX, path, tunnel))
    for door in filter(None, doors.split(",")):
        descriptor, port = map(int, door.split(":"))
        os.set_inheritable(descriptor, False)
        ways.append((socket.socket(fileno=descriptor), socket.AF_INET, ("127.0.0.1", port), ""))
    env = {name: value for name, value in os.environ.items() if not name.startswith(HELD_BACK)}
    env |= {name.removeprefix(HELD_BACK): value for name, value in os.environ.items() if name.startswith(HELD_BACK)}
    try:
        program = os.posix_spawnp(command[0], command, env, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        sys.stderr.write(f"{command[0]}: {error.strerror}\n")
        return 127
    for way in ways:
        start_new_thread(_serve, way)
    while (ended := os.wait())[0] != program:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _serve(listener: socket.socket, family: socket.AddressFamily, address: Address, tunnel: str) -> None:
    def accept() -> None:
        start_new_thread(_quietly, (_join, listener.accept()[0], family, address, tunnel))

    while True:
        _quietly(accept)


def _join(near: socket.socket, family: socket.AddressFamily, address: Address, tunnel: str) -> None:
    """Each closes once neither thread holds it."""
    far = _connect(family, address)
    if tunnel:
        _ask_for_tunnel(far, tunnel)
    (far if near.family == socket.AF_UNIX else near).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    start_new_thread(_quietly, (_copy, far, near))
    _copy(near, far)


def _connect(family: socket.AddressFamily, address: Address) -> socket.socket:
    far = socket.socket(family)
    try:
        far.connect(address)
    except ConnectionRefusedError:
        if isinstance(address, str):
            raise
        far = socket.socket(socket.AF_INET6)  # asked to listen on localhost, Node may take only ::1
        far.connect(("::1", address[1]))
    return far


def _ask_for_tunnel(proxy: socket.socket, place: str) -> None:
    """The answer is read byte by byte, since a server such as MySQL speaks first."""
    proxy.sendall(f"CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n\r\n".encode())
    answer = b""
    while not answer.endswith(b"\r\n\r\n") and (byte := proxy.recv(1)):
        answer += byte
    if not answer.startswith(b"HTTP/1.1 200"):
        raise ConnectionRefusedError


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
