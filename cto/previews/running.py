"""A preview's job: set the lane up if need be, and run its app for as long as the row asks for that."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from adeproj.chat.context import sandboxing
from adeproj.chat.models import Turn
from adeproj.chat.sessions.project_chats import workspace_in
from adeproj.core.background import jobs, loop
from adeproj.core.background.racing import first_of
from adeproj.core.errors import Conflict, Refusal
from adeproj.environments import hidden_files
from adeproj.projects.lanes import made_files, reading
from adeproj.projects.models import Lane
from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import Allowlist, Needs
from adeproj.sandbox.filesystem import agent_files
from adeproj.walls import refused_hosts
from cto.delegation import work_status
from cto.delegation.checks import setup
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.findings import fit_to_show
from cto.delegation.checks.processes import to_its_end
from cto.delegation.checks.workdir import Workdir
from cto.delegation.environment import lanes as lane_setup
from cto.delegation.verification import checker, contexts
from cto.memory.forgetting.progress import forgettings_in
from cto.previews import addresses, endings, process, services
from cto.previews.log import Log
from cto.previews.models import Preview, PreviewSettings

logger = logging.getLogger(__name__)

T = TypeVar("T")
Status = Preview.Status
HOMES = "previews"
WATCH_SECONDS = 0.5


class Stopped(Exception):
    """The run is over, though nothing went wrong. The message says why."""


def advance(key: UUID, claim: jobs.Claim) -> None:
    """Carry out each run that is asked for. One that a dead process had begun is not repeated."""
    live = claim.row.filter(status__in=Preview.LIVE)
    live.filter(has_begun=True).update(status=Status.STOPPED, reason=endings.SERVER_STOPPED, socket="")
    while preview := live.filter(has_begun=False).select_related("lane__project", "started_by").first():
        if live.filter(run=preview.run).update(has_begun=True):
            Run(preview, claim).perform()
    lane = Lane.objects.get(pk=key)
    if lane.deleted_at or not reading.has_checkout(lane):
        agent_files.remove(settings.ADE_HOME, f"{HOMES}/{key}")


class Run:
    """One start of a preview, to its end."""

    def __init__(self, preview: Preview, claim: jobs.Claim) -> None:
        self._preview = preview
        self._lane = preview.lane
        self._claim = claim
        self._row = claim.row.filter(run=preview.run)
        """It is empty once the preview has been started again."""
        self._live_row = self._row.filter(status__in=Preview.LIVE)
        # Not the worker's home, which holds its login and the data of its own services.
        self._home = Path(settings.ADE_HOME, HOMES, str(preview.pk))
        self._log = Log()
        self._saved_version = 0
        self._forgettings = forgettings_in(self._lane.project_id)
        self._sandbox: Sandbox | None = None
        self._allowlist = Allowlist()

    def perform(self) -> None:
        try:
            self._set_up_and_serve()
        except Stopped as stopped:
            self._end(Status.STOPPED, str(stopped))
        except Refusal as refusal:
            self._end(Status.FAILED, str(refusal))
        except (jobs.ClaimLost, DatabaseError):
            raise
        except Exception:
            logger.exception("The preview of lane %s failed", self._lane.pk)
            self._end(Status.FAILED, "The server failed while it ran the app. Its own log has the cause.")

    def _set_up_and_serve(self) -> NoReturn:
        lane = self._lane
        # A worker process may have other settings than the process that took the order.
        if obstacle := services.obstacle_for(lane):
            raise Conflict(obstacle)
        if not (command := PreviewSettings.command_of(lane.project_id)):
            raise Conflict(services.NO_COMMAND)
        workspace = workspace_in(lane)
        head = reading.head_of(lane)
        context = contexts.context_for(lane.project, self._preview.started_by, commit=head, base=head)
        self._log.mask = context.provision.mask
        for folder in (self._home.parent, self._home):
            folder.mkdir(0o700, exist_ok=True)
        self._set_up(replace(context, on_output=self._log.add))

        limits = sandboxing.limits_of(lane.project_id, self._preview.started_by, self._note_refusal)
        confinement = replace(sandboxing.confinement_of(workspace, limits, home_of=None), home=self._home)
        self._allowlist = limits.allowlist
        self._sandbox = Sandbox(context.launcher.providing(context.provision), confinement, Needs())
        env = {"PREVIEW_URL": addresses.address_of(self._preview.name).origin}
        self._log.note(f"$ {command}")
        self._wait_for(process.serve(self._sandbox, command, env=env, log=self._log, on_ready=self._open))

    def _set_up(self, context: CheckContext) -> None:
        """Run the setup command, unless it has run here for the same lockfiles."""
        if not context.setup_command:
            return
        folder = self._lane.folder
        key = hashlib.sha256(self._claim.wait_for(setup.key_of(context, context.commit)).encode()).hexdigest()
        if self._row.filter(setup_key=key).exists():
            return
        if work_status.is_in_use(self._lane):  # an installer could take the packages from under the agent
            self._log.note("[The setup command is skipped, since an agent is at work in this lane.]")
            return
        self._log.note(f"$ {context.setup_command}")
        hidden = hidden_files.hidden_in(folder, context.copied_files)
        setting_up = hidden_files.Activity(time.time(), arguments=None)
        before = lane_setup.untracked_in(folder)
        turns = Turn.objects.filter(session__lane=self._lane, created_at__gte=timezone.now())
        with made_files.recording(folder, was_shared=turns.exists):
            run = self._wait_for(setup.set_up(Workdir(context, folder, self._home, hidden=hidden), context.commit))
            hidden_files.note_work(folder, hidden, [setting_up])
            lane_setup.keep_out_of_commits(folder, lane_setup.untracked_in(folder) - before)
        if run and not run.passed:
            checker.ask_about_hosts(self._lane.project, self._preview.started_by, run.refused)
            hosts = f" {refused_hosts.explain(run.refused)}" if run.refused else ""
            raise Conflict(f"The setup command {run.ending}.{hosts}")
        self._row.update(setup_key=key)

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for the work, which is cancelled once the preview is to stop."""
        return self._claim.wait_for(first_of(work, self._watch()))

    async def _watch(self) -> NoReturn:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            allowlist = await to_its_end(loop.in_db(self._look))  # or it could save an old log after the last
            has_changed = _hosts_of(allowlist) != _hosts_of(self._allowlist)
            if self._sandbox and has_changed:
                self._allowlist = allowlist
                self._sandbox.begin_turn(allowlist)

    def _look(self) -> Allowlist:
        """Save the log, raise `Stopped` if the preview is to stop, and return the hosts that it may reach now."""
        self._save_log()
        if not (preview := self._live_row.select_related("lane", "started_by").defer("log").first()):
            raise Stopped
        if reason := endings.reason_to_stop(preview):
            raise Stopped(reason)
        return sandboxing.allowlist_of(self._lane.project_id, preview.started_by, self._note_refusal)

    async def _open(self, socket: Path) -> None:
        await loop.in_db(self._live_row.update, status=Status.RUNNING, socket=str(socket), used_at=timezone.now())

    async def _note_refusal(self, host: str) -> None:
        self._log.note(f"[{refused_hosts.explain([host])}]")

    def _save_log(self) -> None:
        if (version := self._log.version) != self._saved_version:
            forgettings = forgettings_in(self._lane.project_id)
            if forgettings is None or forgettings != self._forgettings:
                self._log.clear()
            self._forgettings = forgettings
            self._row.update(log=self._log.text())
            self._saved_version = version

    def _end(self, status: Status, reason: str) -> None:
        self._save_log()
        self._live_row.update(status=status, reason=fit_to_show(reason, self._log.mask), socket="")


def _hosts_of(allowlist: Allowlist) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return allowlist.hosts, allowlist.private_hosts
