"""Estimating the tokens of a request that its vendor did not report, as when it was stopped."""

import json
import math

from adeproj.core.text import BYTES_PER_TOKEN, size
from adeproj.providers.events import ContextUse, Reasoning, RuntimeEvent, Text, ToolCall, ToolResult, Usage


class TokenEstimator:
    """Follows one attempt's events, from the size of its first request."""

    def __init__(self, input_tokens: int) -> None:
        self._input_tokens = input_tokens
        self._output_size = 0

    def completed(self, event: RuntimeEvent) -> RuntimeEvent:
        """Return the event, with what is missing filled in if it is an estimated usage."""
        match event:
            case Text(text=text) | Reasoning(text=text):
                self._output_size += size(text)
            case ToolCall(args=args):
                self._input_tokens += _tokens(size(json.dumps(args)))
            case ToolResult(result=result):
                self._input_tokens += _tokens(size(result))
            case ContextUse(tokens=tokens) if tokens:
                self._input_tokens = tokens
            case Usage():
                return self._filled(event)
        return event

    def _filled(self, usage: Usage) -> Usage:
        output_tokens = max(usage.output_tokens, _tokens(self._output_size))
        counts = {"input_tokens": usage.input_tokens or self._input_tokens, "output_tokens": output_tokens}
        self._output_size = 0
        return usage.model_copy(update=counts) if usage.estimated else usage


def _tokens(byte_count: int) -> int:
    return math.ceil(byte_count / BYTES_PER_TOKEN)
