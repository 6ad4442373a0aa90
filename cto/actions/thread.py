from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.actions.creation import ModelChange
from adeproj.chat.context import model_access
from adeproj.chat.context.budget import Budget
from adeproj.chat.sessions.services import SessionSummary, summarize
from adeproj.core.wire import Args, Json, Wire
from adeproj.projects.access import Member, project_command
from adeproj.providers.errors import ModelNotReady
from adeproj.providers.protocol import ModelInfo, Selection
from cto.attention import Attention, probe_attention
from cto.context.occasion import Lifecycle, Occasion
from cto.context.preview import Preview, preview
from cto.context.project_scan import ProjectScan
from cto.identity.schema import check_patch
from cto.identity.services import identity_of, update_identity
from cto.mirror.sync import fresh_seat
from cto.scanning.scan import run_project_scan
from cto.thread.services import ensure_thread

WINDOW_WITHOUT_A_MODEL = 128_000


class ModelStatus(Wire):
    info: ModelInfo | None = None
    problem: str | None = None
    """Why no turn can start, and what to do about it."""


class AskPreview(Args):
    identity_override: Json = Field(default_factory=dict)
    lifecycle: Lifecycle = "thread"
    drafting: bool = False


@project_command("cto.ensureSession", Role.MEMBER, repeatable=True, people_only=True)
def ensure_session(member: Member, args: ModelChange) -> SessionSummary:
    """The project's thread. The first call that finds a model ready sends the opening turn."""
    if args.model_fields_set:
        selection = args.applied_to(identity_of(fresh_seat(member.project.id)).model_preferences)
        update_identity(member.project.id, {"modelPreferences": selection.dump()}, member.user)
    return summarize(ensure_thread(member))


@project_command("cto.getAttention", Role.VIEWER)
def get_attention(member: Member, args: Args) -> Attention:
    """Whether the CTO is waiting for a person."""
    return probe_attention(member.project.id)


@project_command("cto.getModelStatus", Role.VIEWER)
def get_model_status(member: Member, args: Args) -> ModelStatus:
    """Whether the CTO's model can answer, and what it supports."""
    return _status_of(identity_of(fresh_seat(member.project.id)).model_preferences, member.user)


@project_command("cto.previewSystemPrompt", Role.VIEWER)
def preview_system_prompt(member: Member, args: AskPreview) -> Preview:
    """The system prompt that the next turn will be sent, with each source's size and what was cut."""
    check_patch(args.identity_override)
    seat = fresh_seat(member.project.id)
    identity = identity_of(seat).patched(args.identity_override)
    occasion = Occasion(lifecycle=args.lifecycle, drafting=args.drafting)
    return preview(seat, identity, budget_of(identity.model_preferences), occasion)


@project_command("cto.runProjectScan", Role.MEMBER, repeatable=True)
def scan_project(member: Member, args: Args) -> ProjectScan:
    """Read the repository again, for the prompt's project scan."""
    return run_project_scan(member.project.id)


def budget_of(selection: Selection) -> Budget:
    info = _status_of(selection).info
    return Budget(info.context_window if info else WINDOW_WITHOUT_A_MODEL)


def _status_of(selection: Selection, user: User | None = None) -> ModelStatus:
    try:
        return ModelStatus(info=model_access.describe(selection, user))
    except ModelNotReady as error:
        return ModelStatus(problem=str(error))
