"""Orchestration's part in the CTO's chats."""

from collections.abc import Iterable
from uuid import UUID

from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.projects.models import Project
from cto.context.extension import Extension
from cto.orchestration import setup
from cto.orchestration.bus import causes
from cto.orchestration.prompt import documents
from cto.orchestration.prompt.drafting import is_under_way_in
from cto.orchestration.prompt.sources import sources_for


class Orchestration(Extension):
    server_origins = causes.ORIGINS
    origins_without_recall = (causes.REPLY,)

    def is_on(self, project_id: UUID) -> bool:
        return setup.is_on(project_id)

    def is_drafting(self, session: Session) -> bool:
        return is_under_way_in(session)

    def sections(self, project: Project, budget: Budget, *, drafting: bool) -> Iterable[tuple[str, str, str]]:
        return sources_for(project, budget, drafting=drafting)

    def hard_rules(self, project_id: UUID, budget: Budget) -> str:
        return documents.hard_rules(project_id, budget)

    def turn_ended(self, session: Session, turn: Turn) -> None:
        causes.turn_ended(session, turn)
