"""How the CTO thread plugs into the chat engine."""

import logging
from pathlib import Path

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import Briefing, FlushReason, Recall, Surface
from adeproj.chat.workspace import Workspace
from adeproj.projects.access import admit
from adeproj.providers.host_config import HostConfig
from cto import seats, thread, tools
from cto.context.assembler import assemble
from cto.context.recall import recall_for
from cto.delegation.reports import REPORT
from cto.identity.services import identity_of, update_identity
from cto.memory import indexing, journal
from cto.memory.flush import flush
from cto.mirror.sync import folder_of, fresh_seat, projects_out_of_step

logger = logging.getLogger(__name__)

FLUSH_REASONS: dict[FlushReason, str] = {
    "manual": "manual compaction",
    "threshold": "compaction at the threshold",
    "runtime": "the runtime's compaction",
    "overflow": "compaction after an overflow",
    "model switch": "model switch",
    "turn end": "the end of a turn",
}
OWN_SETUP = HostConfig(strict_mcp_config=False, setting_sources="user")
"""The user's own MCP servers, and none that the repository declares."""


class CtoSurface(Surface):
    name = seats.IDENTITY_KEY
    fixed_permissions = True

    def check_author(self, session: Session, user: User) -> None:
        admit(user, session.project_id, Role.MEMBER)

    def workspace(self, session: Session) -> Workspace:
        assert session.project is not None
        return Workspace(folder=Path(session.project.root), writable=False, read_only=(folder_of(session.project),))

    def brief(self, session: Session, budget: Budget) -> Briefing:
        seat = fresh_seat(seats.project_id_of(session))
        identity = identity_of(seat)
        policy = identity.memory_policy
        return Briefing(
            system_prompt=assemble(seat, identity, budget).prompt,
            tools=tools.offered(seat.pk, budget),
            withheld_tools=tools.withheld(budget),
            workspace=self.workspace(session),
            config=OWN_SETUP,
            compact_at=policy.compaction_threshold if policy.auto_compact else None,
        )

    def prompt_for(self, session: Session, turn: Turn) -> str:
        assert session.project is not None
        speaker = "the server" if turn.origin == REPORT else turn.author_name
        return f"[{speaker}, {session.project.local(turn.created_at):%a %Y-%m-%d %H:%M}] {turn.text}"

    def search_scope(self, session: Session) -> str:
        return indexing.scope_of(seats.project_id_of(session))

    def recall(self, session: Session, turn: Turn, budget: Budget) -> Recall | None:
        return None if turn.origin == REPORT else recall_for(session, turn, budget)

    def model_chosen(self, session: Session, user: User | None) -> None:
        update_identity(seats.project_id_of(session), {"modelPreferences": session.chosen_model}, user)

    def turn_ended(self, session: Session, turn: Turn) -> None:
        journal.record_turn(seats.project_id_of(session), turn)
        thread.settle_opening(session, turn)

    def flush(self, session: Session, reason: FlushReason) -> None:
        flush(seats.project_id_of(session), session, FLUSH_REASONS[reason], routine=reason == "turn end")

    def upkeep(self) -> None:
        for project_id in projects_out_of_step():
            try:
                fresh_seat(project_id)
            except Exception:  # one project's folder must not hold up the others'
                logger.exception("The mirror of project %s could not be synced", project_id)
