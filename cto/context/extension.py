"""How orchestration, which lies above the CTO's own chats, takes part in them."""

from collections.abc import Iterable
from uuid import UUID

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.projects.models import Project


class Extension:
    """What is added to the CTO's chats. This one adds nothing."""

    server_origins: tuple[str, ...] = ()
    """The origins of the messages that it sends in the server's name."""
    origins_without_recall: tuple[str, ...] = ()

    def is_on(self, project_id: UUID) -> bool:
        return False

    def is_drafting(self, session: Session) -> bool:
        """Return whether the chat is asked to write something for others to read."""
        return False

    def sections(self, project: Project, budget: Budget, *, drafting: bool) -> Iterable[tuple[str, str, str]]:
        """Return the id, title and content of each section that it adds to the CTO's prompt."""
        return ()

    def hard_rules(self, project_id: UUID, budget: Budget) -> str:
        """Return the rules that bind the project's other agents too."""
        return ""

    def turn_ended(self, session: Session, turn: Turn) -> None:
        """Hear of a turn's end, in its transaction."""


_registered = [Extension()]


def register(extension: Extension) -> None:
    _registered[0] = extension


def current() -> Extension:
    return _registered[0]
