"""The tool loop. It keeps nothing between turns: each one is built from the neutral transcript."""

import re
from collections.abc import Iterator

import pydantic_core
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from adeproj.core.wire import Json
from adeproj.providers.api import clients
from adeproj.providers.errors import ProviderError
from adeproj.providers.events import Reasoning, Text, ToolCall, ToolResult, Usage, new_item_id
from adeproj.providers.protocol import Host, ToolOutcome, TurnRequest
from adeproj.providers.transcript import Message, UserMessage

MAX_REQUESTS_PER_TURN = 50


class ApiConversation:
    resume_token = ""

    async def run(self, request: TurnRequest, host: Host) -> None:
        messages = [*_converted(request.history), _request(request, [ai.UserPromptPart(request.prompt)])]
        for _ in range(MAX_REQUESTS_PER_TURN):
            response = await _stream(request, messages, host)
            if not response.tool_calls:
                if response.finish_reason == "length":
                    raise ProviderError("The answer was cut off at the model's length limit. Ask it to go on.")
                return
            # Within a turn the vendor's own response goes back, because it wants its signed reasoning beside its calls.
            messages += [response, _request(request, await _run_calls(response.tool_calls, host))]
        raise ProviderError(f"The model was still calling tools after {MAX_REQUESTS_PER_TURN} rounds, and was stopped.")

    async def close(self) -> None:
        pass


def _request(request: TurnRequest, parts: list[ai.ModelRequestPart]) -> ai.ModelRequest:
    return ai.ModelRequest(parts, instructions=request.system_prompt)


async def _stream(request: TurnRequest, messages: list[ai.ModelMessage], host: Host) -> ai.ModelResponse:
    tools = [
        ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
        for tool in request.tools
    ]
    item_ids: dict[int, str] = {}
    with clients.translated_errors(request.selection):
        async with model_request_stream(
            clients.model_for(request.selection, request.credentials),
            messages,
            model_settings=clients.settings_for(request.selection),
            model_request_parameters=ModelRequestParameters(function_tools=tools),
        ) as stream:
            async for event in stream:
                match event:
                    case (
                        ai.PartStartEvent(index=index, part=ai.TextPart(content=text))
                        | ai.PartDeltaEvent(index=index, delta=ai.TextPartDelta(content_delta=text))
                    ) if text:
                        host.emit(Text(item_id=item_ids.setdefault(index, new_item_id()), text=text))
                    case (
                        ai.PartStartEvent(index=index, part=ai.ThinkingPart(content=str(thought)))
                        | ai.PartDeltaEvent(index=index, delta=ai.ThinkingPartDelta(content_delta=str(thought)))
                    ) if thought:
                        host.emit(Reasoning(item_id=item_ids.setdefault(index, new_item_id()), text=thought))
            response = stream.get()
    host.emit(Usage(input_tokens=response.usage.input_tokens, output_tokens=response.usage.output_tokens))
    return response


async def _run_calls(parts: list[ai.ToolCallPart], host: Host) -> list[ai.ModelRequestPart]:
    """Calls run in the order given, so that their effects are in that order too."""
    calls = [ToolCall(tool=part.tool_name, args=_arguments(part)) for part in parts]
    for call in calls:
        host.emit(call)
    results: list[ai.ModelRequestPart] = []
    for part, call in zip(parts, calls, strict=True):
        refusal = await host.judge(call)
        outcome = ToolOutcome(refusal, succeeded=False) if refusal else await host.run_tool(call.tool, call.args)
        status = "completed" if outcome.succeeded else "failed"
        host.emit(ToolResult(item_id=call.item_id, tool=call.tool, result=outcome.text, status=status))
        results.append(ai.ToolReturnPart(part.tool_name, outcome.text, part.tool_call_id))
    return results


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
            yield ai.ModelRequest([ai.UserPromptPart(message.text)])
            continue
        uses = [(re.sub(r"[^\w-]", "_", use.tool, flags=re.ASCII)[:64] or "unnamed", use) for use in message.tool_uses]
        text = [ai.TextPart(message.text)] if message.text.strip() else []
        yield ai.ModelResponse([*text, *(ai.ToolCallPart(name, use.args, use.id) for name, use in uses)])
        if uses:
            yield ai.ModelRequest([ai.ToolReturnPart(name, use.result, use.id) for name, use in uses])
