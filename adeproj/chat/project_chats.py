"""Plain chats with an agent in one of a project's lanes."""

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat import host_settings, roster
from adeproj.chat.budget import Budget
from adeproj.chat.models import Session, Turn
from adeproj.chat.permissions import PLAN_MODE
from adeproj.chat.surfaces import Briefing, FlushReason, Recall
from adeproj.core.errors import Conflict
from adeproj.projects.access import Member, admit
from adeproj.projects.lanes.reading import checkout_of
from adeproj.projects.models import Lane
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection

COMPACT_AT = 0.8
GUIDANCE = """\
You are a coding agent in the project {project}, working in the git checkout at {folder}.
Each message begins with its author in brackets. Read before you change, check what you changed, and report only \
what you saw. If a call is refused, say so, and do not look for a way around it."""


class ProjectChatSurface:
    name = "work"
    fixed_permissions = False
    takes_orders_from_agents = False

    def check_author(self, session: Session, user: User) -> None:
        admit(user, session.project_id, Role.MEMBER)
        if session.lane and session.lane.deleted_at:
            raise Conflict("This chat's lane was deleted, so it has ended.")

    def may_start(self, session: Session, turn: Turn) -> bool:
        return True

    def brief(self, session: Session, budget: Budget) -> Briefing:
        assert session.lane is not None
        folder = checkout_of(session.lane)
        prompt = GUIDANCE.format(project=session.project, folder=folder)
        if instructions := host_settings.plain_settings(session).instructions:
            prompt = instructions.applied_to(prompt)
        return Briefing(
            system_prompt=f"{prompt}\n\n{PLAN_MODE}" if session.permission_mode == "plan" else prompt,
            tools=(),
            cwd=folder,
            writable=True,
            read_only=(folder / ".ade",) if session.lane.is_primary else (),
            config=host_settings.config_of(session),
            compact_at=COMPACT_AT,
        )

    def prompt_for(self, session: Session, turn: Turn) -> str:
        return f"[{turn.author_name}] {turn.text}"

    def search_scope(self, session: Session) -> None:
        return None

    def recall(self, session: Session, turn: Turn, budget: Budget) -> Recall | None:
        return None

    def model_chosen(self, session: Session, user: User | None) -> None:
        pass

    def turn_ended(self, session: Session, turn: Turn) -> None:
        pass

    def flush(self, session: Session, reason: FlushReason) -> None:
        """It has no memory beside its transcript."""

    def upkeep(self) -> None:
        pass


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
    model = runtimes.checked(selection).dump()
    session = Session(
        surface=surface,
        project=member.project,
        lane=lane,
        title=title,
        permission_mode=mode,
        chosen_model=model,
        bound_model=model,
    )
    host_settings.store(session, settings, member.user)
    session.save(force_insert=True)
    roster.changed(session)
    return session
