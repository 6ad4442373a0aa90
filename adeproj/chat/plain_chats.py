"""What chats that their creator sets up have in common, in a project or not."""

from adeproj.accounts.models import User
from adeproj.chat import host_settings, roster
from adeproj.chat.models import Session
from adeproj.chat.permissions import PLAN_MODE
from adeproj.chat.surfaces import Briefing
from adeproj.chat.workspace import Workspace
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection

COMPACT_AT = 0.8
UNTITLED = "New chat"


def begin(session: Session, selection: Selection, settings: host_settings.HostSettings, creator: User) -> Session:
    session.chosen_model = session.bound_model = runtimes.checked(selection).dump()
    host_settings.store(session, settings, creator)
    session.save(force_insert=True)
    roster.changed(session)
    return session


def briefing(session: Session, workspace: Workspace, guidance: str) -> Briefing:
    instructions = host_settings.plain_settings(session).instructions
    prompt = instructions.applied_to(guidance) if instructions else guidance
    return Briefing(
        system_prompt=f"{prompt}\n\n{PLAN_MODE}" if session.permission_mode == "plan" else prompt,
        tools=(),
        workspace=workspace,
        config=host_settings.config_of(session),
        compact_at=COMPACT_AT,
    )
