"""Keeping each request of a turn within the model's window, since some servers cut a longer one and say nothing."""

from collections.abc import Iterator, Sequence

from pydantic_ai import messages as ai
from pydantic_core import to_json

from adeproj.core.text import estimate_tokens
from adeproj.providers.errors import ContextOverflow
from adeproj.providers.protocol import Setup, ToolSpec

TOKENS_PER_PART = 5
"""For what a chat template puts around it."""
LEAST_TOKENS_PER_IMAGE = 256


class WindowGuard:
    def __init__(self, setup: Setup, tools: Sequence[ToolSpec]) -> None:
        self._window = setup.context_window
        self._is_local = setup.selection.vendor == "local"
        self._tokens = estimate_tokens(setup.system_prompt + to_json(tools).decode())
        self._counted_messages = 0

    def check(self, messages: list[ai.ModelMessage]) -> None:
        """Raise `ContextOverflow` if this request would leave no room for an answer."""
        self._tokens += sum(_sizes(messages[self._counted_messages :]))
        self._counted_messages = len(messages)
        if self._tokens > self._window - min(self._window // 16, 2048):
            raise ContextOverflow.before_sending(self._tokens, self._window)

    def note(self, input_tokens: int) -> None:
        """Take the server's count of the last request in place of the estimate."""
        if self._is_local and self._window - 1 <= input_tokens <= self._window:
            raise ContextOverflow(f"The server cut the request to its window of {self._window:,} tokens.")
        if input_tokens < self._window:  # a larger one only shows that the real window is larger too
            self._tokens = max(self._tokens, input_tokens)


def _sizes(messages: list[ai.ModelMessage]) -> Iterator[int]:
    for part in (part for message in messages for part in message.parts):
        content = part.args_as_json_str() if isinstance(part, ai.ToolCallPart) else getattr(part, "content", "")
        yield TOKENS_PER_PART
        for piece in content if isinstance(content, list) else [content]:
            yield estimate_tokens(piece) if isinstance(piece, str) else LEAST_TOKENS_PER_IMAGE
