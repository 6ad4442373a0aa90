"""Running one terminal's shell, in the process that was asked for it. Any other process reaches it by broadcast."""

import asyncio
import json
import logging
import shutil
import sys
import time
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from adeproj.chat.models import Terminal
from adeproj.chat.terminals import rights
from adeproj.chat.terminals.masked_screen import MaskedScreen
from adeproj.chat.terminals.screen import Update, View
from adeproj.chat.transcript import topics
from adeproj.core.background.broadcast import hint, listen
from adeproj.core.background.jobs import next_expiry
from adeproj.core.background.loop import in_db, repeat
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.masking.values import SecretMask
from adeproj.core.text import storable
from adeproj.core.wire import Json
from adeproj.environments.provisions import provision_of
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import Confinement, Needs
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.probe import sandbox_problem
from adeproj.sandbox.terminal.emulator import TERM

logger = logging.getLogger(__name__)

SAVE_SECONDS, RECHECK_SECONDS, IDLE_SECONDS = 0.5, 3, 24 * 60 * 60
START_SECONDS = 30
ENV = {"TERM": TERM, "NCURSES_NO_UTF8_ACS": "1", "LC_CTYPE": "C.UTF-8", "CLICOLOR": "1"}
_PROMPT, _SCRATCH_PROMPT = r"\[\e[1;34m\]\W\[\e[0m\] \$ ", r"\[\e[1;34m\]\$\[\e[0m\] "
# Ctrl+C ends the first command, and not the shell that follows it.
_START = 'trap : INT; [ -z "$1" ] || "$0" -c "$1"; export PS1="$2"; exec "$0" --norc -i'
_running: set[asyncio.Task[None]] = set()


class Shell:
    def __init__(self, terminal: Terminal, launcher: Launcher, confinement: Confinement, mask: SecretMask) -> None:
        self._terminal, self._launcher, self._confinement = terminal, launcher, confinement
        self._row, self._view = Terminal.objects.filter(pk=terminal.pk), View()
        self._saved, self._saved_scrolled = 0, 0
        self._active_at = self._renewed_at = time.monotonic()
        self._allowlist = confinement.allowlist
        self._masked = MaskedScreen(mask)
        self._started: asyncio.Event

    async def start(self, columns: int, rows: int, first_command: str) -> None:
        """Returns once it can be typed into."""
        if not (bash := shutil.which("bash")):
            raise Conflict("A terminal needs bash, which is not installed on the server.")
        prompt = _SCRATCH_PROMPT if self._confinement.workspace.name == str(self._terminal.session_id) else _PROMPT
        self._started = asyncio.Event()
        life = asyncio.create_task(
            self._live([str(columns), str(rows), bash, "-c", _START, bash, first_command, prompt])
        )
        _running.add(life)
        life.add_done_callback(_running.discard)
        started = asyncio.create_task(self._started.wait())
        await asyncio.wait([life, started], timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        started.cancel()
        if not self._started.is_set():
            if life.done():
                life.result()
            life.cancel()
            raise Conflict("The terminal did not start. `ade doctor` checks the sandbox.")

    async def _live(self, arguments: list[str]) -> None:
        async with self._process(arguments) as (process, sandbox):
            listening = asyncio.Event()
            orders = listen(topics.to_terminal(self._terminal.pk), lambda order: self._obey(process, order), listening)
            duties = [
                asyncio.create_task(orders),
                asyncio.create_task(repeat(lambda: self._keep(process), SAVE_SECONDS)),
                asyncio.create_task(repeat(lambda: self._recheck(process, sandbox), RECHECK_SECONDS)),
            ]
            try:
                await listening.wait()
                await self._pass_on_output(process)
            except ValueError:
                logger.warning("Terminal %s was ended, since its output could not be read", self._terminal.pk)
            finally:
                for duty in duties:
                    duty.cancel()
        await in_db(self._row.update, **self._changes(), exit_code=process.returncode, alive_until=timezone.now())
        await hint(topics.of_terminal(self._terminal.pk), {})
        await in_db(topics.announce_holder_of, self._terminal.session)
        await self._tell_owner({"type": "pty_exit", "exitCode": process.returncode})

    @asynccontextmanager
    async def _process(self, arguments: list[str]) -> AsyncIterator[tuple[Process, Sandbox | None]]:
        confined = not await asyncio.to_thread(sandbox_problem)
        sandbox = Sandbox(self._launcher, self._confinement, Needs()) if confined else None
        command = ["-I", "-m", "adeproj.sandbox.terminal.bridge", *arguments]
        try:
            starting = (sandbox or self._launcher).running(
                Path(sys.executable), command, cwd=self._confinement.workspace, env=ENV
            )
            async with starting as process:
                yield process, sandbox
        finally:
            if sandbox:
                await sandbox.close()

    async def _pass_on_output(self, process: Process) -> None:
        assert process.stdout is not None
        async for line in process.stdout:
            update = storable(Update.model_validate_json(line).dump())
            data, self._active_at = update.pop("data"), time.monotonic()
            self._masked.apply(update)
            self._view.take(update)
            await hint(topics.of_terminal(self._terminal.pk), {"version": self._view.version, "update": update})
            if data:
                await self._tell_owner({"type": "pty_data", "data": data})
            self._started.set()
        await process.wait()

    async def _tell_owner(self, event: Json) -> None:
        if owner_id := self._terminal.session.owner_id:
            about = {"ptyId": str(self._terminal.pk), "sessionId": str(self._terminal.session_id)}
            await hint(topics.of_terminals(owner_id), {"event": event | about})

    def _obey(self, process: Process, order: Json) -> None:
        assert process.stdin is not None
        self._active_at = time.monotonic()
        if order.get("dispose"):
            process.stdin.close()
        elif not process.stdin.is_closing():
            process.stdin.write(json.dumps(order).encode() + b"\n")

    async def _keep(self, process: Process) -> None:
        now = time.monotonic()
        if self._view.version == self._saved and now < self._renewed_at + settings.LEASE_SECONDS / 4:
            return
        version, scrolled = self._view.version, self._view.scrolled
        is_wanted = await in_db(self._row.update, **self._changes(), alive_until=next_expiry())
        self._saved, self._saved_scrolled, self._renewed_at = version, scrolled, now
        if not is_wanted or now > self._active_at + IDLE_SECONDS:
            process.terminate()

    async def _recheck(self, process: Process, sandbox: Sandbox | None) -> None:
        try:
            now = await in_db(rights.allowlist_now, self._terminal.pk)
            self._masked.mask = (await in_db(provision_of, self._terminal.session.project_id)).mask
        except Refusal:
            with suppress(ProcessLookupError):
                process.terminate()
            return
        if sandbox and (now.hosts, now.private_hosts) != (self._allowlist.hosts, self._allowlist.private_hosts):
            self._allowlist = now
            sandbox.begin_turn(now)

    def _changes(self) -> Json:
        view = self._view
        scrollback = {"scrollback": view.scrollback} if view.scrolled != self._saved_scrolled else {}
        return {"version": view.version, "screen": view.screen, **scrollback}
