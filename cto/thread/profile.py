"""What the CTO's chats have in common, whichever lifecycle they are in."""

from dataclasses import replace
from pathlib import Path

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions.project_chats import signed
from adeproj.chat.surfaces import Briefing, Recall, Surface
from adeproj.core.errors import Conflict
from adeproj.projects.access import admit
from cto import seats, tools
from cto.context import extension
from cto.context.assembler import assemble
from cto.context.occasion import Occasion
from cto.context.project import OWN_SETUP
from cto.context.recall import recall_for
from cto.delegation import reports
from cto.identity.services import identity_of
from cto.mirror.sync import folder_of, fresh_seat


class ReadingSurface(Surface):
    """A chat that sees the project's folder and can't write in it."""

    fixed_permissions = True

    def check_author(self, session: Session, user: User) -> None:
        admit(user, session.project_id, Role.MEMBER)
        if reason := self.why_ended(session):
            raise Conflict(reason)

    def workspace(self, session: Session) -> Workspace:
        assert session.project is not None
        return Workspace(folder=Path(session.project.root), writable=False, read_only=(folder_of(session.project),))

    def prompt_for(self, session: Session, turn: Turn) -> str:
        is_servers = turn.origin in (*reports.ORIGINS, *extension.current().server_origins)
        return signed(turn, "the server" if is_servers else turn.author_name, session)

    def recall(self, session: Session, turn: Turn, budget: Budget) -> Recall | None:
        is_report = turn.origin in (*reports.ORIGINS, *extension.current().origins_without_recall)
        return None if is_report else recall_for(session, turn, budget)

    def turn_ended(self, session: Session, turn: Turn) -> None:
        extension.current().turn_ended(session, turn)


class ProfileSurface(ReadingSurface):
    def occasion(self, session: Session) -> Occasion:
        return Occasion()

    def brief(self, session: Session, budget: Budget) -> Briefing:
        seat = fresh_seat(seats.project_id_of(session), old_days=False)
        identity = identity_of(seat)
        orchestrates = extension.current().is_on(seat.pk)
        occasion = replace(self.occasion(session), drafting=orchestrates and extension.current().is_drafting(session))
        policy = identity.memory_policy
        context = assemble(seat, identity, budget, occasion, provider=session.bound_selection.provider)
        return Briefing(
            system_prompt=context.prompt,
            tools=tools.offered(seat.pk, budget, orchestrates=orchestrates),
            withheld_tools=tools.withheld(budget),
            workspace=self.workspace(session),
            config=OWN_SETUP,
            repository_docs=context.repository_docs,
            compact_at=policy.compaction_threshold if policy.auto_compact else None,
        )
