"""How the CTO thread plugs into the chat engine."""

import logging
from uuid import UUID

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.chat.surfaces import FlushReason
from adeproj.providers.protocol import Selection
from cto import seats
from cto.identity import model_choice
from cto.identity.services import update_identity
from cto.memory import journal
from cto.memory.compaction.flush import flush
from cto.memory.repository import following
from cto.mirror.sync import fresh_seat, projects_out_of_step
from cto.scanning import rescan
from cto.thread import services as thread
from cto.thread.profile import ProfileSurface

logger = logging.getLogger(__name__)

FLUSH_REASONS: dict[FlushReason, str] = {
    "manual": "manual compaction",
    "threshold": "compaction at the threshold",
    "rotation": "a rotation",
    "runtime": "the runtime's compaction",
    "overflow": "compaction after an overflow",
    "model switch": "model switch",
    "turn end": "the end of a turn",
}


class CtoSurface(ProfileSurface):
    name = seats.IDENTITY_KEY
    is_aside = False
    keeps_own_memory = True

    def starting_model(self, project_id: UUID) -> Selection:
        return model_choice.starting_model(project_id)

    def model_chosen(self, session: Session, user: User | None) -> None:
        update_identity(seats.project_id_of(session), {"modelPreferences": session.chosen_model}, user)

    def turn_ended(self, session: Session, turn: Turn) -> None:
        if not turn.refused:  # the journal is part of later prompts
            journal.record_turn(seats.project_id_of(session), turn)
        thread.settle_opening(session, turn)
        super().turn_ended(session, turn)

    def flush(self, session: Session, reason: FlushReason) -> None:
        flush(seats.project_id_of(session), session, FLUSH_REASONS[reason], routine=reason == "turn end")

    def upkeep(self) -> None:
        rescan.start_due_scans()
        following.follow_changes()
        for project_id in projects_out_of_step():
            try:
                fresh_seat(project_id)
            except Exception:  # one project's folder must not hold up the others'
                logger.exception("The mirror of project %s could not be synced", project_id)
