"""The provider-neutral transcript.

It holds no reasoning, signature or vendor id, and a call cannot be apart from its result, so any runtime can
continue what any other began.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from adeproj.core.wire import Json, Wire
from adeproj.providers.events import ToolStatus


class ToolUse(Wire):
    id: str
    tool: str
    args: Json
    result: str
    status: ToolStatus


@dataclass(frozen=True)
class Image:
    """A PNG or a JPEG, of at most 2000 px a side and under 3.5 MB."""

    media_type: str
    data: bytes = field(repr=False)


class UserMessage(Wire):
    role: Literal["user"] = "user"
    text: str
    images: list[Image] = Field(default_factory=list, exclude=True)


class AssistantMessage(Wire):
    role: Literal["assistant"] = "assistant"
    text: str = ""
    tool_uses: list[ToolUse] = Field(default_factory=list)


Message = Annotated[UserMessage | AssistantMessage, Field(discriminator="role")]
_messages: TypeAdapter[list[Message]] = TypeAdapter(list[Message])


def from_json(stored: list[Json]) -> list[Message]:
    return _messages.validate_python(stored)


def as_json(messages: list[Message]) -> str:
    return _messages.dump_json(messages).decode()


def quoted_before(history: list[Message], prompt: str) -> str:
    """For a program that takes no history but its own: a fresh session is given ours as a quotation."""
    if not history:
        return prompt
    return (
        f"This chat so far, as JSON. Its tool calls have already run.\n{as_json(history)}\n\nThe new message:\n{prompt}"
    )
