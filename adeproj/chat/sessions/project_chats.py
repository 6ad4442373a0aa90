"""Plain chats with an agent in one of a project's lanes."""

from uuid import UUID

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.context import host_settings, model_access, project_prompt
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions import plain_chats
from adeproj.chat.surfaces import SURFACES, Briefing, Recall, Surface
from adeproj.chat.turns import own_past
from adeproj.core.errors import Conflict
from adeproj.projects.access import Member, admit
from adeproj.projects.lanes import folders
from adeproj.projects.lanes.reading import checkout_of
from adeproj.projects.models import Lane
from adeproj.providers.protocol import Selection

GUIDANCE = """\
You are a coding agent in the project {project}, working in the git checkout at {folder}.
Each message begins with its author and its time in {zone}, in brackets. Read before you change, check what you \
changed, and report only what you saw. If a call is refused, say so, and do not look for a way around it."""


def workspace_in(lane: Lane) -> Workspace:
    folder = checkout_of(folders.restore(lane))
    return Workspace(folder=folder, writable=True, read_only=(folder / ".ade",) if lane.is_primary else ())


def signed(turn: Turn, speaker: str, session: Session) -> str:
    """Return a message after its speaker and its time, which is in the project's zone."""
    assert session.project is not None
    return f"[{speaker}, {session.project.local(turn.created_at):%a %Y-%m-%d %H:%M}] {turn.text}"


class ProjectChatSurface(Surface):
    name = "work"
    writes_in_lane = True
    removable = True

    def check_author(self, session: Session, user: User) -> None:
        admit(user, session.project_id, Role.MEMBER)
        if reason := self.why_ended(session):
            raise Conflict(reason)

    def why_ended(self, session: Session) -> str | None:
        return "This chat's lane was deleted, so it has ended." if session.lane and session.lane.deleted_at else None

    def workspace(self, session: Session) -> Workspace:
        assert session.lane is not None
        return workspace_in(session.lane)

    def brief(self, session: Session, budget: Budget) -> Briefing:
        assert session.project is not None
        workspace = self.workspace(session)
        settings = host_settings.plain_settings(session)
        reader = project_prompt.Reader(
            project=session.project,
            folder=workspace.folder,
            provider=session.bound_selection.provider,
            config=settings,
            budget=budget,
            wants_repository_docs=settings.wants_repository_docs,
            replaces_prompt=settings.replaces_prompt,
        )
        guidance = GUIDANCE.format(project=session.project, folder=workspace.folder, zone=session.project.time_zone)
        return plain_chats.briefing(session, workspace, guidance, budget, project_prompt.for_reader(reader))

    def prompt_for(self, session: Session, turn: Turn) -> str:
        return signed(turn, turn.author_name, session)

    def recall(self, session: Session, turn: Turn, budget: Budget) -> Recall | None:
        return own_past.recall_for(session, turn, budget)

    def message_sent(self, session: Session, turn: Turn) -> None:
        plain_chats.name_after(session, turn)


def starting_model(project_id: UUID) -> Selection:
    """Return the model for a chat that names none: the project's own, or else the first in reach."""
    chosen = (surface.starting_model(project_id) for surface in SURFACES.values())
    return next(filter(None, chosen), None) or model_access.first_in_reach()


@transaction.atomic
def create(
    member: Member,
    selection: Selection,
    lane: Lane,
    *,
    title: str,
    mode: str,
    settings: host_settings.HostSettings,
    surface: str = ProjectChatSurface.name,
) -> Session:
    session = Session(surface=surface, project=member.project, lane=lane, title=title, permission_mode=mode)
    return plain_chats.begin(session, selection, settings, member.user)
