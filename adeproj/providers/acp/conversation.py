"""A warm ACP agent for one chat. An agent's sessions share its MCP servers, so chats never share a process."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import acp
from acp import schema

from adeproj.providers.acp import process
from adeproj.providers.acp.agents import AGENTS
from adeproj.providers.acp.stream import TurnStream
from adeproj.providers.errors import (
    AnswerCutOff,
    AnswerRefused,
    CannotSeeImages,
    ProviderError,
    classified,
    image_refusals,
)
from adeproj.providers.events import SteerRead, Usage, new_item_id
from adeproj.providers.profiles import Profile
from adeproj.providers.protocol import Host, Setup, TurnRequest
from adeproj.providers.transcript import Part, quoted_before
from adeproj.sandbox.launcher import Launcher

START_SECONDS = 180
SETTLE_SECONDS = 5
DOCS_STAND = "Those of the earlier message stand. If you no longer see them, read AGENTS.md and CLAUDE.md."
Prompt = asyncio.Task[schema.PromptResponse]


class AcpConversation:
    def __init__(self, profile: Profile, program: Path, launcher: Launcher) -> None:
        self.resume_token = ""
        self._profile, self._program, self._launcher = profile, program, launcher
        self._resources = AsyncExitStack()
        self._agent: process.Running | None = None
        self._setup: Setup | None = None
        self._started_for_images = False

    async def run(self, request: TurnRequest, host: Host) -> None:
        with image_refusals(sent_images=request.has_images):
            await self._run(request, host)

    async def _run(self, request: TurnRequest, host: Host) -> None:
        up_to_date = bool(request.resume_token) and request.resume_token == self.resume_token
        self.resume_token, name = "", self._profile.display_name
        try:
            agent, parts = await self._prepare(request, up_to_date=up_to_date)
            agent.client.turn = turn = TurnStream(host, request.setup, agent.adaptation)
            try:
                await self._run_turn(agent, host, parts)
            finally:
                agent.client.turn = None
            if turn.is_empty and agent.adaptation.hides_model_errors:
                self.resume_token = ""
                if request.has_images:
                    raise CannotSeeImages(f"{name} gave no answer, so its model has probably refused the images.")
                raise ProviderError(f"{name} gave no answer, so its model has probably failed. It does not say why.")
        except acp.RequestError as error:
            raise classified(name, str(error), tag=str(error.data), login=self._profile.login_command) from error
        except ConnectionError as error:
            raise ProviderError(f"{name} stopped unexpectedly. `ade doctor` checks it.") from error
        except TimeoutError as error:
            await self.close()
            raise ProviderError(f"{name} did not start within {START_SECONDS} s. `ade doctor` checks it.") from error

    async def close(self) -> None:
        self._agent, self.resume_token = None, ""
        await self._resources.aclose()

    async def _prepare(self, request: TurnRequest, *, up_to_date: bool) -> tuple[process.Running, list[Part]]:
        """An agent with a session, and what to tell it."""
        setup, before, agent = request.setup, self._setup, self._agent
        if not self._profile.takes_mcp_servers:
            setup = replace(setup, tools=[])
        same = (
            before and replace(before, system_prompt=setup.system_prompt, context_window=setup.context_window) == setup
        )
        async with asyncio.timeout(START_SECONDS):
            if agent is None or not same or not self._can_reuse(agent, request, up_to_date=up_to_date):
                await self.close()
                self._started_for_images = images = request.has_images
                starting = process.started(
                    AGENTS[self._profile.name], self._program, setup, self._launcher, images=images
                )
                self._agent = agent = await self._resources.enter_async_context(starting)
                up_to_date = False
            self._setup = setup
            if not up_to_date:
                await agent.open_session(setup)
            if request.has_images and not await agent.shows_images_to_model():
                raise CannotSeeImages(f"{self._profile.display_name} can't show images to {setup.selection.model}.")
        parts = quoted_before([] if up_to_date else request.history, request.prompt, request.images)
        if agent.adaptation.takes_system_prompt:
            agent.adaptation.set_system_prompt(setup.system_prompt)
        elif not (up_to_date and before and before.system_prompt == setup.system_prompt):
            prompt = _without_repository_docs(setup) if up_to_date else setup.system_prompt
            parts.insert(0, f"Your instructions, which replace any in an earlier message:\n{prompt}\n\n")
        return agent, parts

    def _can_reuse(self, agent: process.Running, request: TurnRequest, *, up_to_date: bool) -> bool:
        if agent.process.returncode is not None or not (up_to_date or agent.adaptation.opens_clean_sessions):
            return False
        if agent.adaptation.declares_images_at_start and request.has_images != self._started_for_images:
            return up_to_date and not request.has_images
        return True

    async def _run_turn(self, agent: process.Running, host: Host, parts: list[Part]) -> None:
        listening = asyncio.Event()
        watching = asyncio.create_task(agent.adaptation.watch(agent.client.session_id, host, listening))
        watching.add_done_callback(lambda _: listening.set())
        prompts: list[Prompt] = []
        steering = asyncio.create_task(self._pass_steers_on(agent, host, prompts, listening))
        try:
            await listening.wait()
            prompts.insert(0, _prompt(agent, parts))
            await _until_answered(prompts, watching)
            steering.cancel()
            await asyncio.wait([watching], timeout=SETTLE_SECONDS)  # for the last request's usage, and its ending
            _raise_if_failed(watching)
        except (asyncio.CancelledError, ProviderError) as error:
            steering.cancel()
            await self._interrupt(agent, prompts)
            if isinstance(error, ProviderError):  # its session holds what the transcript leaves out
                self.resume_token = ""
            if prompts and isinstance(error, asyncio.CancelledError):
                host.emit(Usage(estimated=True))  # the request that it was busy with is never reported
            raise
        finally:
            for task in (steering, watching, *prompts):
                task.cancel()
            await asyncio.gather(steering, watching, *prompts, return_exceptions=True)
        response = prompts[-1].result()
        if response.usage and not agent.adaptation.reports_usage:
            host.emit(_usage(response.usage))
        _check_ending(response.stop_reason)
        self.resume_token = new_item_id()

    async def _pass_steers_on(
        self, agent: process.Running, host: Host, prompts: list[Prompt], listening: asyncio.Event
    ) -> None:
        """A second prompt joins the turn. ACP does not say when it is read, so it counts as read once it is sent."""
        await listening.wait()
        while self._profile.takes_steers:
            steer = await host.steers.get()
            host.emit(SteerRead(steer_id=steer.id))
            prompts.append(_prompt(agent, [steer.text]))

    async def _interrupt(self, agent: process.Running, prompts: list[Prompt]) -> None:
        with suppress(Exception):
            async with asyncio.timeout(SETTLE_SECONDS):
                await agent.connection.cancel(session_id=agent.client.session_id)
                await asyncio.gather(*prompts)
                self.resume_token = new_item_id() if prompts else ""
        if not self.resume_token:
            await self.close()


def _without_repository_docs(setup: Setup) -> str:
    """Return the prompt for a session that has them already. Had they changed, it would be a new session."""
    given = setup.repository_docs.text if setup.repository_docs else ""
    return setup.system_prompt.replace(given, DOCS_STAND) if given else setup.system_prompt


def _prompt(agent: process.Running, parts: list[Part]) -> Prompt:
    blocks: list[Any] = [
        schema.TextContentBlock(type="text", text=part)
        if isinstance(part, str)
        else schema.ImageContentBlock(type="image", data=part.base64, mime_type=part.media_type)
        for part in parts
    ]
    return asyncio.create_task(agent.connection.prompt(session_id=agent.client.session_id, prompt=blocks))


async def _until_answered(prompts: list[Prompt], watching: asyncio.Task[ProviderError | None]) -> None:
    """More prompts may be added meanwhile."""
    while waiting := [prompt for prompt in prompts if not prompt.done()]:
        beside = [] if watching.done() else [watching]
        await asyncio.wait([*waiting, *beside], return_when=asyncio.FIRST_COMPLETED)
        _raise_if_failed(watching)


def _raise_if_failed(watching: asyncio.Task[ProviderError | None]) -> None:
    if watching.done() and not watching.exception() and (error := watching.result()):
        raise error


def _check_ending(stop_reason: str) -> None:
    match stop_reason:
        case "max_tokens":
            raise AnswerCutOff
        case "refusal":
            raise AnswerRefused
        case "max_turn_requests":
            raise ProviderError("The agent reached its limit of requests for one turn. Ask it to go on.")
        case "cancelled":  # and not by the server, whose stop never gets here
            raise ProviderError("The agent broke its answer off.")


def _usage(usage: schema.Usage) -> Usage:
    read, written = usage.cached_read_tokens or 0, usage.cached_write_tokens or 0
    return Usage(
        input_tokens=usage.input_tokens + read + written,
        output_tokens=usage.output_tokens + (usage.thought_tokens or 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
