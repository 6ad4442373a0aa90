"""What a runtime reports while it works."""

import uuid
from typing import Literal

from pydantic import Field

from adeproj.core.wire import Json, Wire

ToolStatus = Literal["completed", "failed", "interrupted"]


def new_item_id() -> str:
    """Items get our own ids, which every vendor accepts. A vendor's id never outlives its turn."""
    return uuid.uuid4().hex[:24]


class Text(Wire):
    type: Literal["text"] = "text"
    item_id: str
    text: str


class Reasoning(Wire):
    type: Literal["reasoning"] = "reasoning"
    item_id: str
    text: str


class ToolCall(Wire):
    type: Literal["tool_call"] = "tool_call"
    item_id: str = Field(default_factory=new_item_id)
    tool: str
    args: Json


class ToolResult(Wire):
    type: Literal["tool_result"] = "tool_result"
    item_id: str
    tool: str
    result: str
    status: ToolStatus


class Usage(Wire):
    """Tokens that were paid for. The cached ones are part of the input."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    model: str | None = None
    """Set where it may not be the turn's own, as for a subagent."""
    cost_usd: float | None = None
    """What the runtime says that it cost. It is used only where no price is known."""
    fast: bool = False
    """It ran in the vendor's faster tier, which has its own prices."""
    estimated: bool = False
    """The vendor did not report all of this request, so the host makes up what is missing."""

    @property
    def counts(self) -> dict[str, int]:
        return self.model_dump(by_alias=False, exclude={"model", "cost_usd", "fast", "estimated"})


class ContextUse(Wire):
    """How full the model's window is."""

    tokens: int


class SteerRead(Wire):
    """The model has been given this steer."""

    steer_id: str


class Retrying(Wire):
    """The program asks its model again by itself."""

    reason: str
    seconds: float | None = None
    """Until it does, if it says."""
    discarded_items: list[str] = Field(default_factory=list)
    """The text of the answer that broke off."""


RuntimeEvent = Text | Reasoning | ToolCall | ToolResult | Usage | ContextUse | SteerRead | Retrying
