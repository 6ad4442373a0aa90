"""A warm `codex app-server` process for one chat."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from importlib.metadata import version
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers.codex import thread_setup
from adeproj.providers.codex.rpc import Rejected, Rpc
from adeproj.providers.codex.stream import TurnStream
from adeproj.providers.errors import CannotSeeImages, ProviderError, image_refusals
from adeproj.providers.events import new_item_id
from adeproj.providers.protocol import Host, Setup, TurnRequest
from adeproj.providers.sandboxing import own_sandbox
from adeproj.providers.transcript import Image, parts_of
from adeproj.sandbox.launcher import Launcher

INTERRUPT_SECONDS = 5
START_SECONDS = 90


class CodexConversation:
    def __init__(self, program: Path, launcher: Launcher) -> None:
        self.resume_token = ""
        self._program, self._launcher = program, launcher
        self._resources = AsyncExitStack()
        self._rpc: Rpc | None = None
        self._setup: Setup | None = None
        self._thread_id = ""
        self._thread_tokens: Json = {}
        self._turn: TurnStream | None = None

    async def run(self, request: TurnRequest, host: Host) -> None:
        up_to_date = request.resume_token and (request.resume_token, request.setup) == (self.resume_token, self._setup)
        self.resume_token = ""
        rpc = self._rpc if up_to_date and self._rpc and self._rpc.alive else await self._start(request)
        if request.has_images:
            await _require_image_input(rpc, request.setup.selection.name)
        self._turn = turn = TurnStream(host, request.setup, self._thread_tokens)
        try:
            with image_refusals(sent_images=request.has_images):
                await self._run_turn(rpc, turn, request)
        finally:
            self._turn = None
            rpc.abandon_requests()
            await asyncio.gather(*turn.flushes)

    async def close(self) -> None:
        self._rpc, self.resume_token = None, ""
        await self._resources.aclose()

    async def _start(self, request: TurnRequest) -> Rpc:
        await self.close()
        self._setup, self._thread_tokens = request.setup, {}
        key = request.setup.credentials.get("OPENAI_API_KEY")
        confined = own_sandbox.for_setup(request.setup, self._launcher)
        process = await self._resources.enter_async_context(
            self._launcher.running(
                self._program,
                thread_setup.arguments(request.setup, confined),
                cwd=request.setup.cwd,
                env={thread_setup.KEY_VARIABLE: key} if key else {},
                inherit=["CODEX_HOME"],
            )
        )
        self._rpc = rpc = Rpc(process, self._on_notification, self._on_request)
        self._resources.push_async_callback(rpc.close)
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._open_thread(rpc, request, confined)
        except TimeoutError:
            raise ProviderError(f"Codex did not start within {START_SECONDS} s. `ade doctor` checks it.") from None
        return rpc

    async def _open_thread(self, rpc: Rpc, request: TurnRequest, confined: own_sandbox.OwnSandbox | None) -> None:
        client = {"name": "adeproj", "version": version("adeproj")}
        await rpc.call("initialize", {"clientInfo": client, "capabilities": {"experimentalApi": True}})
        rpc.notify("initialized")
        configured = (await rpc.call("config/read", {"cwd": str(request.setup.cwd)}))["config"].get("mcp_servers")
        params = thread_setup.thread_params(request.setup, configured or {}, confined)
        if request.setup.repository_docs and not request.setup.config.loads("project"):
            params["config"]["skills.config"] = await _without_repository_skills(rpc, request.setup.cwd)
        started = await rpc.call("thread/start", params)
        self._thread_id = started["thread"]["id"]
        if items := list(thread_setup.history_items(request.history)):
            await rpc.call("thread/inject_items", {"threadId": self._thread_id, "items": items})

    async def _run_turn(self, rpc: Rpc, turn: TurnStream, request: TurnRequest) -> None:
        params = self._input(request.prompt, request.images) | {"effort": request.setup.selection.reasoning_effort}
        turn_id = (await rpc.call("turn/start", params))["turn"]["id"]
        steering = asyncio.create_task(self._pass_steers_on(rpc, turn, turn_id))
        try:
            ended = await rpc.unless_it_dies(turn.ended)
        except asyncio.CancelledError:
            steering.cancel()
            with suppress(ProviderError, TimeoutError):
                async with asyncio.timeout(INTERRUPT_SECONDS):
                    await rpc.call("turn/interrupt", {"threadId": self._thread_id, "turnId": turn_id})
                    await rpc.unless_it_dies(turn.ended)
                    self._remember(turn)
            turn.account_for_stop()
            raise
        finally:
            steering.cancel()
        if ended["status"] == "abandoned":
            await self.close()
        if ended["status"] != "completed":
            raise turn.failure(ended)
        self._remember(turn)

    async def _pass_steers_on(self, rpc: Rpc, turn: TurnStream, turn_id: str) -> None:
        with suppress(ProviderError):
            while True:
                steer = await turn.host.steers.get()
                turn.unread_steers.add(steer.id)
                where = {"expectedTurnId": turn_id, "clientUserMessageId": steer.id}
                with suppress(Rejected):  # the turn is ending, so the steer gets one of its own
                    await rpc.call("turn/steer", self._input(steer.text) | where)

    def _remember(self, turn: TurnStream) -> None:
        """A thread that may still hold a steer no longer matches the transcript."""
        self.resume_token = "" if turn.unread_steers else new_item_id()

    def _input(self, text: str, images: Sequence[Image] = ()) -> Json:
        return {"threadId": self._thread_id, "input": [*map(thread_setup.input_item, parts_of(text, images))]}

    def _on_notification(self, method: str, params: Json) -> None:
        if self._turn and params.get("threadId", self._thread_id) == self._thread_id:  # the account's name no thread
            self._turn.read(method, params)

    async def _on_request(self, method: str, params: Json) -> Json:
        if self._turn is None:
            raise ProviderError("No turn is running.")
        return await self._turn.answer(method, params)


async def _without_repository_skills(rpc: Rpc, cwd: Path) -> list[Json]:
    """Return the settings that switch those off. Codex loads them even from a project that it does not trust."""
    listed = (await rpc.call("skills/list", {"cwds": [str(cwd)]}))["data"]
    skills = (skill for entry in listed for skill in entry["skills"])
    return [
        {"path": each["path"], "enabled": False} for each in skills if each["scope"] == "repo" or not each["enabled"]
    ]


async def _require_image_input(rpc: Rpc, model: str) -> None:
    """Codex would leave the images out for a model that it lists as text-only."""
    for listed in (await rpc.call("model/list", {"includeHidden": True}))["data"]:
        if listed["model"] == model and "image" not in listed.get("inputModalities", ["image"]):
            raise CannotSeeImages(f"Codex lists {model} as a model that can't see images.")
