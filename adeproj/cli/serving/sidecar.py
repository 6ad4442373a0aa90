"""`ade runtime run`: personal chats for a host program, on a socket and nothing else."""

import signal
import threading
from contextlib import suppress
from typing import NoReturn

import click
import psutil
from django.conf import settings

from adeproj.accounts.users import ensure_first_admin
from adeproj.chat.running.worker import forget_all_workers
from adeproj.cli.serving import workers
from adeproj.cli.startup import become_only_server, migrated
from adeproj.core.background import loop
from adeproj.core.errors import Refusal
from sync.rpc.server import Listener

WATCH_SECONDS = 0.5


def run(parent_id: int) -> NoReturn:
    try:
        parent = psutil.Process(parent_id)
    except psutil.NoSuchProcess:
        raise Refusal(f"Its parent, the process {parent_id}, is gone.") from None
    become_only_server()
    with migrated():
        ensure_first_admin()
        forget_all_workers()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    if not loop.wait_for((rpc := Listener(settings.RPC_SOCKET, "embedded")).listen()):
        raise Refusal(f"Another server has the socket {settings.RPC_SOCKET}.")
    workers.start_in_thread()
    click.echo(f"adeproj is listening on {settings.RPC_SOCKET}.")
    while _is_alive(parent) and not stop.wait(WATCH_SECONDS):
        pass
    rpc.remove()
    workers.stop_and_exit()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
