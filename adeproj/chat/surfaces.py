"""What a kind of chat tells the engine. Every method may use the database."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from adeproj.accounts.models import User
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session, Turn
from adeproj.chat.tools import Tool
from adeproj.chat.transcript.events import CompactionReason, RecalledItem
from adeproj.providers.host_config import HostConfig
from adeproj.providers.protocol import Selection
from adeproj.providers.repository_docs import RepositoryDocs

FlushReason = CompactionReason | Literal["model switch", "turn end"]
"""`turn end` is for a runtime that may compact without warning."""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """How a turn is set up."""

    system_prompt: str
    tools: Sequence[Tool]
    withheld_tools: frozenset[str] = frozenset()
    """Of those that the engine gives every chat."""
    workspace: Workspace
    config: HostConfig
    repository_docs: RepositoryDocs | None = None
    compact_at: float | None
    """The share of the window past which the context is compacted before a turn."""


@dataclass(frozen=True)
class Recall:
    text: str
    """For the model."""
    items: list[RecalledItem]


class Surface(ABC):
    name: str
    fixed_permissions = False
    takes_orders_from_agents = False
    writes_in_lane = False
    removable = False
    """Its chats may be archived and deleted."""
    is_aside = True
    """It is a project's chat beside the thread, so other chats find only what people say here, and not its answers."""
    keeps_own_memory = False
    """It summarizes and searches its own past, so the engine does neither."""

    @abstractmethod
    def check_author(self, session: Session, user: User) -> None:
        """Refuse a user who may not speak here. Asked again when a queued message runs."""

    @abstractmethod
    def workspace(self, session: Session) -> Workspace: ...

    @abstractmethod
    def brief(self, session: Session, budget: Budget) -> Briefing: ...

    @abstractmethod
    def prompt_for(self, session: Session, turn: Turn) -> str:
        """A message as the model reads it."""

    def why_ended(self, session: Session) -> str | None:
        """If nobody can write here any more."""
        return None

    def may_start(self, session: Session, turn: Turn) -> bool:
        """Asked in the transaction that claims a message. If not, it stays queued and is asked about again."""
        return True

    def recall(self, session: Session, turn: Turn, budget: Budget) -> Recall | None:
        """What bears on a message and is out of the model's sight."""
        return None

    def starting_model(self, project_id: UUID) -> Selection | None:
        """The model for a project's new chat that names none, if this surface has a say in that."""
        return None

    def model_chosen(self, session: Session, user: User | None) -> None:
        """Called in the transaction that stores the choice."""

    def message_sent(self, session: Session, turn: Turn) -> None:
        """Called in the transaction that stores it."""

    def turn_ended(self, session: Session, turn: Turn) -> None:
        """Called in the transaction that ends a message's turn, a crashed one's too."""

    def flush(self, session: Session, reason: FlushReason) -> None:
        """Save what must outlive the context, with no model call. If this fails, no context is dropped."""

    def purge(self, session: Session) -> None:
        """Remove what the surface keeps of a deleted chat. It may be called twice."""

    def upkeep(self) -> None:
        """Called every few seconds, on each worker."""


SURFACES: dict[str, Surface] = {}


def register(surface: Surface) -> None:
    SURFACES[surface.name] = surface


def surface_of(session: Session) -> Surface:
    return SURFACES[session.surface]
