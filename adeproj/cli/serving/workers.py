"""The Celery worker: a thread of the embedded server, or a process of its own in team mode."""

import os
import signal
import sys
import threading
from typing import NoReturn

import click
from django.conf import settings

from adeproj.celery import app
from adeproj.chat.running.worker import this_worker
from adeproj.cli.startup import await_migrations
from adeproj.core.background import loop
from adeproj.core.errors import Refusal
from sync.push import sending as push
from sync.telegram import running as telegram


def start_in_thread() -> threading.Thread:
    controller = app.WorkController(
        hostname=this_worker.name,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        use_eventloop=None if settings.REDIS_URL else False,
    )
    thread = threading.Thread(target=controller.start, name="ade-celery", daemon=True)
    thread.start()
    loop.wait_for(this_worker.start())
    return thread


def start_messengers() -> None:
    """Not for an embedded runtime, which reaches out to nobody."""
    for duty in (push.keep_sending(), telegram.take_turns()):
        loop.submit(duty)


def stop_and_exit(status: int = 0) -> NoReturn:
    """End the running turns in good order. Celery's threads can't be stopped, so they are not waited for."""
    try:
        loop.wait_for(this_worker.stop())
    finally:
        sys.stdout.flush()
        os._exit(status)


def run_standalone() -> NoReturn:
    if not settings.REDIS_URL:
        raise Refusal("`ade worker` needs REDIS_URL. Without it, `ade serve` runs the turns itself.")
    await_migrations()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    thread = start_in_thread()
    start_messengers()
    click.echo(f"Worker {this_worker.name} is running.")
    while thread.is_alive() and not stop.wait(1):
        pass
    stop_and_exit(0 if stop.is_set() else 1)
