"""What a runtime offers, and what it is handed."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol
from uuid import UUID, uuid4

from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema, NoDefault
from pydantic_core import core_schema

from adeproj.core.wire import Args, Json, Wire
from adeproj.providers.events import RuntimeEvent, ToolCall
from adeproj.providers.host_config import HostConfig
from adeproj.providers.repository_docs import RepositoryDocs
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.providers.transcript import Image, Message, images_in
from adeproj.sandbox.confinement import Confinement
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
    calls_tools: bool = True
    """False only where its server says so."""


class Offer(Wire):
    """The models that one runtime reaches at one vendor."""

    provider: str
    vendor: str
    label: str
    problem: str | None = None
    """Why they can't be used yet, and what to do about it."""
    models: list[ModelInfo]


_BOUNDS = ("minimum", "exclusiveMinimum", "maximum")


def _without(schema: Json, *keys: str) -> Json:
    return {key: item for key, item in schema.items() if key not in keys}


class _Brief(GenerateJsonSchema):
    """Every request carries the schemas, and a model leaves an argument out rather than sending null."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Json:
        return self.generate_inner(schema["schema"])

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> object:
        return (
            NoDefault
            if schema.get("default") in (None, "") or schema.get("default") is False
            else super().get_default_value(schema)
        )

    def str_schema(self, schema: core_schema.StringSchema) -> Json:
        """A refusal names the limit, in the rare case that it is met."""
        return _without(super().str_schema(schema), "minLength", "maxLength", "pattern")

    def int_schema(self, schema: core_schema.IntSchema) -> Json:
        """Only a short range tells a model anything."""
        described = super().int_schema(schema)
        return described if described.get("maximum", math.inf) <= 10 else _without(described, *_BOUNDS)

    def float_schema(self, schema: core_schema.FloatSchema) -> Json:
        return _without(super().float_schema(schema), *_BOUNDS)

    def list_schema(self, schema: core_schema.ListSchema) -> Json:
        return _without(super().list_schema(schema), "maxItems")

    def uuid_schema(self, schema: core_schema.UuidSchema) -> Json:
        """A model copies an id from an earlier result."""
        return _without(super().uuid_schema(schema), "format")

    def model_schema(self, schema: core_schema.ModelSchema) -> Json:
        return _without(super().model_schema(schema), "title")

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json

    @classmethod
    def of(cls, name: str, description: str, args: type[Args]) -> "ToolSpec":
        schema = args.model_json_schema(schema_generator=_Brief)
        return cls(name, description, _without(schema, "description"))


@dataclass(frozen=True)
class ToolOutcome:
    text: str
    succeeded: bool

    @classmethod
    def refusal(cls, reason: str) -> "ToolOutcome":
        return cls(reason, succeeded=False)


@dataclass(frozen=True)
class Effect:
    """What a call would do, in terms that are the same for every runtime."""

    kind: Literal["server", "read", "write", "command", "other"]
    """`server` is one of the request's own tools."""
    paths: tuple[Path, ...] = ()
    command: str = ""


@dataclass(frozen=True)
class Steer:
    id: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What a runtime's process is started with."""

    chat_id: UUID = field(default_factory=uuid4)
    selection: Selection
    credentials: Credentials = field(repr=False)
    context_window: int
    confinement: Confinement
    system_prompt: str
    toolset: str = "ade"
    tools: list[ToolSpec] = field(default_factory=list)
    config: HostConfig = field(default_factory=HostConfig, repr=False)
    repository_docs: RepositoryDocs | None = None
    """Set in a project, where the server gives the repository's instructions and skills, or withholds them."""
    bare: bool = False
    """Only an answer is wanted, so the runtime's own tools are left out as far as they can be."""

    @property
    def cwd(self) -> Path:
        return self.confinement.workspace


@dataclass(frozen=True, kw_only=True)
class TurnRequest:
    setup: Setup
    history: list[Message]
    prompt: str
    images: Sequence[Image] = ()
    """Those of the prompt. Earlier messages bring theirs in `history`."""
    resume_token: str = ""
    """Set when the runtime's own session still holds exactly `history`."""
    most_retries: int | None = None
    """Set when another model could take over, for a program that would otherwise retry for minutes."""

    @property
    def has_images(self) -> bool:
        return bool(self.images or images_in(self.history))


class Host(Protocol):
    """The server, as a runtime sees it during one turn."""

    steers: asyncio.Queue[Steer]
    """Messages for the running turn. One for which no `SteerRead` is emitted gets a turn of its own."""

    def emit(self, event: RuntimeEvent) -> None: ...

    async def judge(self, call: ToolCall, effect: Effect) -> ToolOutcome | None:
        """Called before every tool call. If an outcome comes back, the call must not run. May wait for a person."""

    async def run_tool(self, call: ToolCall) -> ToolOutcome:
        """Run one of the request's tools. May wait for a person."""

    async def clip(self, text: str) -> str:
        """A result cut to the model's budget, with a pointer to the rest."""

    async def before_compaction(self) -> None:
        """Called when the runtime drops context by itself."""


class Conversation(Protocol):
    """One chat's link to a runtime. It may keep a process warm between turns."""

    @property
    def resume_token(self) -> str:
        """Names the runtime's own session as the last turn left it. Empty if there is none worth keeping."""

    async def run(self, request: TurnRequest, host: Host) -> None:
        """Run a turn to its end, or raise `ProviderError`. Cancelling interrupts it."""

    async def close(self) -> None: ...


AuthMethod = Literal["subscription", "api-key", "oauth", "unknown"]


class Runtime(Protocol):
    def program(self) -> Path | None:
        """The agent program, if the runtime has one and it is installed."""

    def auth_method(self, credentials: Credentials) -> AuthMethod | None:
        """How it would reach a model, as far as can be told without asking anyone."""

    def login_problem(self) -> str | None:
        """Return why a login that the user has set up can't be used here, if there is such a one."""

    def uses_login(self, vendor: str, credentials: Credentials) -> bool:
        """Tell whether this vendor's models would run on a person's login, and not on a key."""

    def own_keys(self) -> list[str]:
        """Return the tokens and keys that the program itself must hold, so that a transcript can mask them."""

    async def offers(self, credentials: Credentials) -> list[Offer]: ...

    async def describe(self, selection: Selection, credentials: Credentials) -> ModelInfo:
        """Raises `ModelNotReady` if a turn could not start."""

    def needs(self, setup: Setup) -> ProgramNeeds | None:
        """What its program needs in a sandbox. None if it has none, so that the server calls the model itself."""

    def converse(self, launcher: Launcher) -> Conversation: ...

    def erase_copy(self, chat_id: UUID) -> None:
        """Delete whatever the program keeps of a chat in the user's own home."""
