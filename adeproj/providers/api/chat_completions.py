"""Chat Completions as servers other than OpenAI's really speak it."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from openai.types.chat import ChatCompletionChunk, ChatCompletionMessageParam
from openai.types.chat.chat_completion_chunk import ChoiceDelta, ChoiceDeltaToolCall
from pydantic_ai.messages import FinishReason, ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_core import from_json, to_json

from adeproj.core.wire import Json
from adeproj.providers.events import new_item_id

REASONING_DETAILS = "reasoning_details"
NO_ARGUMENTS = "{}"
"""It is not passed on, since the real ones may follow, and none at all mean the same."""
# Servers make up their own finish reasons, such as `eos`, `model_length` and `guardrail_intervened`.
_FINISH_REASONS: dict[FinishReason, str] = {
    "length": r"length|max_\w*tokens",
    "content_filter": r"filter|safety|guardrail|refus|recitation|sensitive|prohibited",
    "error": r"error|abort|cancel|timeout|insufficient|malformed",
}


class CompatibleChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _RepairedStream

    def _map_model_response(self, message: ModelResponse) -> ChatCompletionMessageParam | None:
        """Send OpenRouter's signed reasoning back beside its calls, without which some models refuse the results."""
        mapped: Any = super()._map_model_response(message)
        if mapped and (details := (message.provider_details or {}).get(REASONING_DETAILS)):
            mapped[REASONING_DETAILS] = details
        result: ChatCompletionMessageParam | None = mapped
        return result


class _RepairedStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        calls = _CallSorter()
        details: list[Json] = []
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or []:
                delta = choice.delta = choice.delta or ChoiceDelta()  # or a finish reason beside it goes unread
                for fragment in delta.tool_calls or []:
                    calls.renumber(fragment)
                for detail in getattr(delta, REASONING_DETAILS, None) or []:
                    _add_detail(details, detail)
            yield chunk
        if details:
            self.provider_details = {**(self.provider_details or {}), REASONING_DETAILS: details}

    def _map_finish_reason(self, key: str) -> FinishReason:
        return next((reason for reason, words in _FINISH_REASONS.items() if re.search(words, key.lower())), "stop")

    def _missing_finish_reason(self) -> FinishReason:
        return "error"


def _add_detail(details: list[Json], detail: Json) -> None:
    """Join the pieces of one block of reasoning, since its signature is for the whole text."""
    last = details[-1] if details else {}
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
    is_same_block = all(last.get(key) == detail.get(key) for key in ("type", "index")) and not last.get("signature")
    if field and is_same_block:
        text = (last.get(field) or "") + (detail.get(field) or "")
        last.update({key: value for key, value in detail.items() if value}, **{field: text})
    else:
        details.append(dict(detail))


@dataclass
class _Call:
    position: int
    sent_index: int | None
    sent_id: str | None
    name: str = ""
    arguments: str = ""

    @property
    def is_whole(self) -> bool:
        with suppress(ValueError):
            return self.arguments.rstrip().endswith("}") and isinstance(from_json(self.arguments), dict)
        return False

    def is_sent_again(self, name: str, arguments: str) -> bool:
        """Return whether a fragment repeats the whole call, as the last one of some servers does."""
        with suppress(ValueError):
            return name in ("", self.name) and self.is_whole and from_json(arguments) == from_json(self.arguments)
        return False


class _CallSorter:
    """Tells a response's tool calls apart. Ollama puts them all at index 0, and others send no index or no id."""

    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def renumber(self, fragment: ChoiceDeltaToolCall) -> None:
        """Give the fragment its call's own index, and leave the name and the id on the first fragment alone."""
        function = fragment.function
        name = (function and function.name) or ""
        sent: object = (function and function.arguments) or ""
        arguments = sent if isinstance(sent, str) else to_json(sent).decode()
        call = self._latest_call_for(fragment)
        if call and fragment.id in (None, "", call.sent_id):
            if call.is_sent_again(name, arguments):
                arguments = ""
            elif call.arguments == NO_ARGUMENTS and arguments and (not name or (fragment.id and name == call.name)):
                call.arguments = ""  # that only held their place
            if call.sent_id and name and name != call.name and not call.arguments:  # the name comes in pieces
                call.name += name
                call.arguments = arguments
                fragment.id, fragment.index = None, call.position
                return
        if call is None or _begins_another(call, fragment.id, name, arguments):
            name = name or (call.name if call else "")
            is_id_taken = any(each.sent_id == fragment.id for each in self._calls)
            call = _Call(len(self._calls), fragment.index, fragment.id)
            self._calls.append(call)
            fragment.id = fragment.id if fragment.id and not is_id_taken else new_item_id()
        else:
            fragment.id = None
        fragment.index = call.position
        if function:
            function.name = None if call.name else name
            function.arguments = "" if call.arguments + arguments == NO_ARGUMENTS == arguments else arguments
        call.name = call.name or name
        call.arguments += arguments

    def _latest_call_for(self, fragment: ChoiceDeltaToolCall) -> _Call | None:
        at_index = [call for call in reversed(self._calls) if fragment.index in (None, call.sent_index)]
        with_id = [call for call in at_index if fragment.id and call.sent_id == fragment.id]
        return next(iter(with_id or at_index), None)


def _begins_another(call: _Call, sent_id: str | None, name: str, arguments: str) -> bool:
    if name and call.name and (name != call.name or (sent_id and call.sent_id and sent_id != call.sent_id)):
        return True
    return arguments.lstrip().startswith("{") and call.is_whole
