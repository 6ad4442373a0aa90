"""A process that runs turns: it keeps their leases, hears what people do to them, and sweeps up after dead workers."""

import asyncio
import logging
import socket
import time
import uuid
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.utils import timezone

from adeproj.chat.models import Heartbeat, PendingInput, Turn
from adeproj.chat.running import lifecycle
from adeproj.chat.running.runner import TurnRun
from adeproj.chat.running.warm import WarmConversations
from adeproj.chat.running.writer import EventWriter, Stream
from adeproj.chat.sessions import removal
from adeproj.chat.surfaces import SURFACES
from adeproj.chat.transcript import topics
from adeproj.chat.transcript.events import SystemNotice
from adeproj.chat.turns import leases, steering
from adeproj.chat.turns.schedules import services as schedules
from adeproj.core import logs
from adeproj.core.background import jobs
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, in_thread, repeat
from adeproj.core.system import garbage
from adeproj.providers import runtimes
from adeproj.search import rebuilding
from adeproj.search.meaning import vectors
from adeproj.walls import gate

logger = logging.getLogger(__name__)

POLL_SECONDS = 1
SWEEP_SECONDS = 2
INDEX_SWEEP_SECONDS = 10
RENEW_AGAIN_SECONDS = 0.25
STOP_SECONDS = 8


class Worker:
    """Its coroutines run on the background loop."""

    def __init__(self) -> None:
        self.name = f"ade-{uuid.uuid4().hex[:8]}@{socket.gethostname()}"
        self._writer = EventWriter()
        self._warm = WarmConversations()
        self._runs: set[TurnRun] = set()
        self._duties: list[asyncio.Task[object]] = []
        self._claiming = asyncio.Lock()
        self._stopping = False

    async def start(self) -> None:
        hint = asyncio.Event()
        grace = leases.Grace()
        duties = (
            repeat(self._beat, settings.LEASE_SECONDS / 4),
            repeat(self._deliver_signals, POLL_SECONDS, hint),
            repeat(lambda: in_db(lifecycle.sweep, grace), SWEEP_SECONDS),
            repeat(lambda: in_thread(rebuilding.sweep), INDEX_SWEEP_SECONDS),
            repeat(self._embed, POLL_SECONDS),
            repeat(lambda: in_db(gate.sweep), min(SWEEP_SECONDS, settings.LEASE_SECONDS / 4)),
            repeat(lambda: in_db(schedules.fire_due), POLL_SECONDS),
            repeat(lambda: in_thread(removal.sweep), SWEEP_SECONDS),
            repeat(lambda: in_db(jobs.sweep), SWEEP_SECONDS),
            repeat(self._upkeep, SWEEP_SECONDS),
            listen(topics.WORKERS, lambda message: hint.set()),
            warm_up(),
        )
        self._duties = [asyncio.create_task(duty) for duty in duties]

    async def stop(self) -> None:
        async with self._claiming:  # so that a turn that is being claimed is among those that are stopped
            self._stopping = True
        for run in self._runs:
            run.interrupt(SystemNotice(notice_kind="recovery", message="The server was stopped during this answer."))
        deadline = asyncio.get_running_loop().time() + STOP_SECONDS
        while (self._runs or gate.is_sending()) and asyncio.get_running_loop().time() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        for duty in self._duties:
            duty.cancel()
        await self._warm.close_idle(0)
        await in_db(Heartbeat.objects.filter(worker=self.name).delete)

    async def run_session(self, session_id: uuid.UUID) -> None:
        """Run the session's queued turns, in order, unless another worker is doing so."""
        more = True
        while more and (lease := await self._claim(session_id)):
            logs.about.set(lease.turn.ids)
            began, run = time.monotonic(), TurnRun(Stream(self._writer, lease), self._warm)
            self._runs.add(run)
            try:
                outcome = await run.outcome()
                outcome.warm_on = self.name if session_id in self._warm else ""
                more = await in_db(leases.patiently, partial(lifecycle.finish, lease, outcome))
                logger.info("Turn %s after %.2f s on %s", outcome.status, time.monotonic() - began, self.name)
            except leases.LeaseLost:
                logger.warning("The turn outlived its lease")
            finally:
                self._runs.discard(run)

    async def _claim(self, session_id: uuid.UUID) -> leases.Lease | None:
        """One at a time. In a burst, claims would fill the database threads, and no turn would get past its own."""
        async with self._claiming:
            return None if self._stopping else await in_db(lifecycle.claim, session_id)

    async def _embed(self) -> None:
        while await in_thread(vectors.embed_some):
            pass

    async def _beat(self) -> None:
        """Not on the database threads, which may all be waiting for one session's lock."""
        tokens = [run.lease.token for run in self._runs]
        while await in_thread(_record_beat, self.name, tokens):
            await asyncio.sleep(RENEW_AGAIN_SECONDS)
            tokens = [run.lease.token for run in self._runs]

    async def _deliver_signals(self) -> None:
        runs = {run.lease.turn.id: run for run in self._runs if run.lease.turn.kind == Turn.Kind.MESSAGE}
        if not runs:
            return
        wanted, steered, settled = await in_db(_read_signals, list(runs))
        for turn_id, run in runs.items():
            if turn_id not in wanted:
                run.interrupt()
                continue
            if turn_id in steered:  # before the answers, so that a note arrives with the decision that it explains
                with suppress(leases.LeaseLost):
                    run.host.add_steers(await in_db(steering.hand_over, run.lease))
            run.host.notify_settled(settled)

    async def _upkeep(self) -> None:
        await self._warm.close_idle(settings.WARM_SECONDS)
        for surface in SURFACES.values():
            await in_db(surface.upkeep)


async def warm_up() -> None:
    await runtimes.load_all()  # so that the first turn or page does not wait for the imports
    await garbage.keep_collecting()


def any_alive() -> bool:
    return Heartbeat.objects.filter(expires_at__gt=timezone.now()).exists()


def forget_all_workers() -> None:
    """For the embedded server, which is the only worker: what its predecessor held is free at once."""
    Heartbeat.objects.all().delete()
    leases.expire_all()
    lifecycle.sweep()


def _record_beat(name: str, tokens: list[uuid.UUID]) -> bool:
    """Tell whether a lease is left to renew."""
    left = leases.renew(tokens)
    Heartbeat.objects.update_or_create(worker=name, defaults={"expires_at": jobs.next_expiry()})
    Heartbeat.objects.filter(expires_at__lt=timezone.now()).delete()
    return bool(left)


def _read_signals(turn_ids: list[uuid.UUID]) -> tuple[set[uuid.UUID], set[uuid.UUID], set[str]]:
    """The turns that should go on, those with new steers, and the requests that have been settled."""
    # Read first: a stop or a steer that was committed together with a decision is then seen too.
    untaken = PendingInput.objects.filter(turn_id__in=turn_ids, taken=False)
    settled = set(untaken.exclude(status=PendingInput.Status.PENDING).values_list("item_id", flat=True))
    wanted = Turn.objects.filter(id__in=turn_ids, status=Turn.Status.RUNNING, interrupt_requested=False)
    steers = Turn.objects.filter(steers__in=turn_ids, status=Turn.Status.QUEUED)
    return set(wanted.values_list("id", flat=True)), set(steers.values_list("steers", flat=True)), settled


this_worker = Worker()
