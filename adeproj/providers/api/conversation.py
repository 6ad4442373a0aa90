"""The tool loop. Each turn is built from the neutral transcript, and only background processes outlast one."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import nullcontext

import pydantic_core
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from adeproj.core.system import slow_imports
from adeproj.core.wire import Json
from adeproj.providers.api import clients
from adeproj.providers.api.local import local_server
from adeproj.providers.api.tools.shell import Shell
from adeproj.providers.api.tools.toolbox import Toolbox
from adeproj.providers.api.window import WindowGuard
from adeproj.providers.calls import acceptable_tool_name
from adeproj.providers.errors import (
    AnswerCutOff,
    AnswerRefused,
    CannotSeeImages,
    ProviderBusy,
    ProviderError,
    image_refusals,
)
from adeproj.providers.events import ContextUse, Reasoning, SteerRead, Text, ToolCall, Usage, new_item_id
from adeproj.providers.protocol import Host, Setup, TurnRequest
from adeproj.providers.transcript import Image, Message, UserMessage, parts_of
from adeproj.sandbox.launcher import Launcher

MAX_REQUESTS_PER_TURN = 200
MCP_SERVERS = "adeproj.providers.api.tools.mcp_servers"


class ApiConversation:
    def __init__(self, launcher: Launcher) -> None:
        self.resume_token = ""
        self._launcher = launcher
        self._shell = Shell(launcher)

    async def run(self, request: TurnRequest, host: Host) -> None:
        self.resume_token = ""
        if request.has_images and _lacks(request.setup, "vision"):  # Ollama would leave them out, and say nothing
            raise CannotSeeImages(f"{request.setup.selection.model} can't see images.")
        library = await slow_imports.load(MCP_SERVERS) if request.setup.config.mcp_servers else None
        async with library.connected(request.setup, self._launcher) if library else nullcontext({}) as mcp_tools:
            with image_refusals(sent_images=request.has_images):
                offers_tools = not _lacks(request.setup, "tools")
                await _loop(request, Toolbox(request.setup, host, self._shell, mcp_tools, offers_tools))
        # Without a token the engine closes a conversation, which a stopped or failed turn must bring about.
        self.resume_token = new_item_id() if self._shell.is_open else ""

    async def close(self) -> None:
        self.resume_token = ""
        await self._shell.close()


def _lacks(setup: Setup, capability: str) -> bool:
    selection = setup.selection
    return selection.vendor == "local" and local_server.server_for(setup.credentials).lacks(selection.name, capability)


async def _loop(request: TurnRequest, toolbox: Toolbox) -> None:
    model = request.setup.selection.model
    guard = WindowGuard(request.setup, toolbox.specs)
    messages = list(_converted(request.history))
    parts: list[ai.ModelRequestPart] = [_user_prompt(request.prompt, request.images)]
    for number in range(MAX_REQUESTS_PER_TURN):
        messages.append(ai.ModelRequest(parts, instructions=request.setup.system_prompt))
        response = await _stream(messages, toolbox, guard)
        _check_ending(response, model)
        # After a tool's result a model may have nothing to add, but one that only thought has not answered.
        if (number == 0 or response.thinking) and not ((response.text or "").strip() or response.tool_calls):
            raise ProviderError(f"{model} gave an empty answer.")
        # Within a turn the vendor's own response goes back, because it wants its signed reasoning beside its calls.
        messages.append(response)
        parts = [*await _run_calls(response.tool_calls, toolbox), *_steers(toolbox.host)]
        if not parts:
            return
    raise ProviderError(f"The model was still calling tools after {MAX_REQUESTS_PER_TURN} rounds, and was stopped.")


def _user_prompt(text: str, images: Sequence[Image]) -> ai.UserPromptPart:
    if not images:
        return ai.UserPromptPart(text)
    return ai.UserPromptPart(
        [
            part if isinstance(part, str) else ai.BinaryContent(part.data, media_type=part.media_type)
            for part in parts_of(text, images)
        ]
    )


def _steers(host: Host) -> Iterator[ai.UserPromptPart]:
    while not host.steers.empty():
        steer = host.steers.get_nowait()
        host.emit(SteerRead(steer_id=steer.id))
        yield ai.UserPromptPart(steer.text)


async def _stream(messages: list[ai.ModelMessage], toolbox: Toolbox, guard: WindowGuard) -> ai.ModelResponse:
    selection, host = toolbox.setup.selection, toolbox.host
    tools = [
        ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
        for tool in toolbox.specs
    ]
    item_ids: dict[int, str] = defaultdict(new_item_id)
    guard.check(messages)
    stream: StreamedResponse | None = None
    try:
        with clients.translated_errors(selection):
            async with model_request_stream(
                clients.model_for(selection, toolbox.setup.credentials),
                messages,
                model_settings=clients.settings_for(selection),
                model_request_parameters=ModelRequestParameters(function_tools=tools),
            ) as stream:
                async for event in _events_of(stream, selection.model):
                    _emit_delta(event, item_ids, host)
    except BaseException as error:
        if stream or isinstance(
            error, asyncio.CancelledError
        ):  # a request that was stopped or broke off is paid for too
            _emit_usage(stream.get().usage if stream else RequestUsage(), toolbox, is_final=False)
        raise
    response = stream.get()
    _emit_usage(response.usage, toolbox, is_final=response.finish_reason not in (None, "error"))
    guard.note(response.usage.input_tokens)
    return response


def _check_ending(response: ai.ModelResponse, model: str) -> None:
    """Raise unless the answer is whole. None of a broken one's calls may run, since the last may lack arguments."""
    match response.finish_reason:
        case "length":
            raise AnswerCutOff
        case "content_filter":
            raise AnswerRefused
        case None | "error":
            raise ProviderBusy(f"The answer of {model} broke off")


async def _events_of(stream: StreamedResponse, model: str) -> AsyncIterator[ai.ModelResponseStreamEvent]:
    try:
        async for event in stream:
            yield event
    except (TypeError, AttributeError) as error:  # the vendors' libraries don't check the shape of what they read
        raise ProviderError(f"{model} sent something that is not an answer in its API's format.") from error


def _emit_delta(event: ai.ModelResponseStreamEvent, item_ids: dict[int, str], host: Host) -> None:
    match event:
        case (
            ai.PartStartEvent(index=index, part=ai.TextPart(content=text))
            | ai.PartDeltaEvent(index=index, delta=ai.TextPartDelta(content_delta=text))
        ) if text:
            host.emit(Text(item_id=item_ids[index], text=text))
        case (
            ai.PartStartEvent(index=index, part=ai.ThinkingPart(content=str(thought)))
            | ai.PartDeltaEvent(index=index, delta=ai.ThinkingPartDelta(content_delta=str(thought)))
        ) if thought:
            host.emit(Reasoning(item_id=item_ids[index], text=thought))


def _emit_usage(usage: RequestUsage, toolbox: Toolbox, *, is_final: bool) -> None:
    host = toolbox.host
    host.emit(
        Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            fast=clients.runs_fast(toolbox.setup.selection),
            estimated=not (is_final and usage.input_tokens),
        )
    )
    if usage.input_tokens:
        host.emit(ContextUse(tokens=usage.input_tokens + usage.output_tokens))


async def _run_calls(parts: list[ai.ToolCallPart], toolbox: Toolbox) -> list[ai.ToolReturnPart]:
    """Calls run in the order given, so that their effects are in that order too."""
    calls = [ToolCall(tool=toolbox.full_name(part.tool_name), args=_arguments(part)) for part in parts]
    for call in calls:
        toolbox.host.emit(call)
    return [
        ai.ToolReturnPart(part.tool_name, (await toolbox.perform(call)).text, part.tool_call_id)
        for part, call in zip(parts, calls, strict=True)
    ]


def _arguments(part: ai.ToolCallPart) -> Json:
    """Anything but a JSON object is kept as text, for the tool to refuse."""
    try:
        args = pydantic_core.from_json(part.args, allow_inf_nan=False) if isinstance(part.args, str) else part.args
    except ValueError:
        args = part.args
    if not args:
        return {}
    return args if isinstance(args, dict) else {"invalidJson": str(part.args)}


def _converted(history: list[Message]) -> Iterator[ai.ModelMessage]:
    for message in history:
        if isinstance(message, UserMessage):
            yield ai.ModelRequest([_user_prompt(message.text, message.images)])
            continue
        uses = [(acceptable_tool_name(use.tool), use) for use in message.tool_uses]
        text = [ai.TextPart(message.text)] if message.text.strip() else []
        yield ai.ModelResponse([*text, *(ai.ToolCallPart(name, use.args, use.id) for name, use in uses)])
        if uses:
            yield ai.ModelRequest([ai.ToolReturnPart(name, use.result, use.id) for name, use in uses])
