"""The provider-neutral transcript.

It holds no reasoning, signature or vendor id, and a call cannot be apart from its result, so any runtime can
continue what any other began.
"""

import base64
from collections.abc import Sequence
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

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


Part = str | Image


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


def parts_of(text: str, images: Sequence[Image]) -> list[Part]:
    """Vendors refuse an empty text beside an image."""
    return [*images, text] if text.strip() or not images else [*images]


def images_in(history: list[Message]) -> list[tuple[int, Image]]:
    """Each with the position of its message, counted from 1."""
    return [
        (position, image)
        for position, message in enumerate(history, 1)
        if isinstance(message, UserMessage)
        for image in message.images
    ]


def quoted_before(history: list[Message], prompt: str, images: Sequence[Image]) -> list[Part]:
    """For a program that takes no history but its own: a fresh session is given ours as a quotation."""
    if not history:
        return parts_of(prompt, images)
    quotation = f"This chat so far, as JSON. Its tool calls have already run.\n{as_json(history)}\n\n"
    owned = [(f"message {position} of that list", image) for position, image in images_in(history)]
    owned += [("the new message", image) for image in images]
    # By number, because some programs move all images to one end of the message.
    key = "".join(f"Attached image {number} belongs to {owner}.\n" for number, (owner, _) in enumerate(owned, 1))
    return parts_of(f"{quotation}{key}The new message:\n{prompt}", [image for _, image in owned])
