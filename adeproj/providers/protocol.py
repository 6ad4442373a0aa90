"""What a runtime offers, and what it is handed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from pydantic import Field

from adeproj.core.wire import Json, Wire
from adeproj.providers.events import RuntimeEvent, ToolCall
from adeproj.providers.transcript import Message
from adeproj.sandbox.launcher import Launcher

Effort = Literal["minimal", "low", "medium", "high", "xhigh", "max"]
Credentials = Mapping[str, str]
"""Keys and addresses, by the names in `vendors.SETTINGS`."""


class Selection(Wire):
    provider: str
    model: str
    """`vendor/name`."""
    reasoning_effort: Effort | None = None
    fast_mode: bool = False

    @property
    def vendor(self) -> str:
        return self.model.partition("/")[0]

    @property
    def name(self) -> str:
        return self.model.partition("/")[2]


class ModelInfo(Wire):
    model: str
    context_window: int
    reasoning_efforts: list[Effort] = Field(default_factory=list)
    supports_fast_mode: bool = False


class Offer(Wire):
    """The models that one runtime reaches at one vendor."""

    provider: str
    vendor: str
    label: str
    problem: str | None = None
    """Why they can't be used yet, and what to do about it."""
    models: list[ModelInfo]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class ToolOutcome:
    text: str
    succeeded: bool


@dataclass(frozen=True, kw_only=True)
class TurnRequest:
    selection: Selection
    credentials: Credentials = field(repr=False)
    cwd: Path
    system_prompt: str
    history: list[Message]
    prompt: str
    toolset: str
    tools: list[ToolSpec]
    resume_token: str = ""
    """Set when the runtime's own session still holds exactly `history`."""


class Host(Protocol):
    """The server, as a runtime sees it during one turn."""

    def emit(self, event: RuntimeEvent) -> None: ...

    async def judge(self, call: ToolCall, *, writes: Path | None = None) -> str | None:
        """Called before every tool call, which must not run if a reason comes back. May wait for a person."""

    async def run_tool(self, name: str, args: Json) -> ToolOutcome:
        """Run one of the request's tools."""

    async def before_compaction(self) -> None:
        """Awaited before the runtime drops context by itself."""


class Conversation(Protocol):
    """One chat's link to a runtime. It may keep a process warm between turns."""

    @property
    def resume_token(self) -> str:
        """Names the runtime's own session as the last turn left it. Empty if there is none worth keeping."""

    async def run(self, request: TurnRequest, host: Host) -> None:
        """Run a turn to its end, or raise `ProviderError`. Cancelling interrupts it."""

    async def close(self) -> None: ...


class Runtime(Protocol):
    async def offers(self, credentials: Credentials) -> list[Offer]: ...

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        """Raises `ModelNotReady` if a turn could not start."""

    def converse(self, launcher: Launcher) -> Conversation: ...

    async def complete(
        self, selection: Selection, credentials: Credentials, launcher: Launcher, *, instructions: str, text: str
    ) -> str:
        """One answer outside any chat, with no tools."""
