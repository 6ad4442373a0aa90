"""The `personalChats.*` commands."""

import os
import re
from uuid import UUID

from django.db import transaction
from django.utils.text import slugify
from pydantic import AliasChoices, Field, model_validator

from adeproj.chat.actions import terminals
from adeproj.chat.actions.creation import NewChat, UpdateSession
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.actions.terminals import TerminalSummary
from adeproj.chat.context import model_access
from adeproj.chat.models import Session
from adeproj.chat.sessions import plain_chats, removal
from adeproj.chat.sessions.callers import Caller
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import roster
from adeproj.core.wire import Args, Wire
from adeproj.providers import runtimes
from personalchats import export, host_powers, listing, search, workspaces
from personalchats.door import personal_command, share
from personalchats.models import SURFACE, PersonalChat
from personalchats.summaries import PersonalSummary, summaries_of, summary_of
from personalchats.surface import TERMINAL_TITLE

share("models", "modelCatalog", "read", "getEventHistory", "getEventHistoryPage", "compact")
share(
    "send", "steer", "editSteer", "cancelSteer", "dispatchSteer", "cancelDispatchedSteer", "resolveUnprocessedMessage"
)
share("interrupt", "interruptWithQueueMode", "restoreCancelledQueue", "recoverTurn")
share("pendingInputs", "approve", "respondToInput")
share("createScheduledWork", "cancelScheduledWork", "setScheduledWorkPaused", "listScheduledWork")
share("terminalWrite", "terminalResize", "terminalDispose", "terminalList", "terminalRead")
share("saveTempAttachment", "getImageDataUrl", "archive", "unarchive", "delete")

_PROJECT_FIELD = re.compile(r"(lane|project|automation|orchestration)[A-Z]\w*|cwd|surface|identityKey|interactionMode")


class Create(NewChat):
    requested_cwd: str | None = Field(None, max_length=4096)
    """An absolute path on the server, in place of the scratch workspace. It needs an admin."""

    @model_validator(mode="before")
    @classmethod
    def _without_project_fields(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        if given.get("interactionMode") == "orchestrator-lead" or given.get("orchestrationRole") == "lead":
            raise ValueError("A personal chat can't lead an orchestration. Start the lead in a project.")
        return {name: value for name, value in given.items() if not _PROJECT_FIELD.fullmatch(name)}


class CreateTerminal(terminals.Size):
    chat_session_id: UUID | None = Field(None, validation_alias=AliasChoices("chatSessionId", "sessionId"))


class ListChats(Args):
    include_archived: bool = False


class ListPage(Args):
    limit: int = Field(50, ge=1, le=10_000)
    """For the archived chats and for the others, each."""
    query: str = Field("", max_length=2000)
    """Adds the latest chats whose title and last answer's start hold each of its words."""
    include: list[UUID] = Field(default_factory=list, max_length=100)
    """Adds these chats, if they are yours."""


class Chats(Wire):
    sessions: list[PersonalSummary]


class Update(UpdateSession):
    manually_named: bool | None = None
    """True by default when a title is given. With false, that title gives way to one that was chosen by hand."""
    pinned: bool | None = None


class Search(Args):
    query: str = Field(max_length=2000)
    limit: int = Field(20, ge=1, le=100)
    typing: bool = False
    """The last word may be unfinished."""


class Found(Wire):
    rows: list[search.Row]


class Exported(Wire):
    filename: str
    markdown: str


@personal_command("create")
def create(caller: Caller, args: Create) -> PersonalSummary:
    """Start a personal chat. The summary reports how far each host setting holds."""
    folder = None if args.requested_cwd is None else workspaces.checked_folder(args.requested_cwd, caller.user)
    host_powers.check(args, caller.user)
    session = Session(surface=SURFACE, owner=caller.user, title=args.title, permission_mode=args.permission_mode)
    PersonalChat.objects.create(
        session=plain_chats.begin(session, args.selection, args, caller.user),
        requested_cwd=str(folder or ""),
        has_repository=bool(folder and os.path.exists(folder / ".git")),  # noqa: PTH110
        manually_named="title" in args.model_fields_set,
    )
    args.kick_off(session, caller.user)
    if folder:  # last, so that a refusal leaves no folder
        workspaces.make_folder(folder)
    workspaces.make_scratch(session.pk)
    return summary_of(session)


@personal_command("terminalCreate", slow=True)
def create_terminal(caller: Caller, args: CreateTerminal) -> TerminalSummary:
    """Open a shell in a chat's workspace, confined as its agent is. With no chat named, a new one owns it."""
    if args.chat_session_id:
        return terminals.create_terminal(caller, terminals.CreateTerminal.model_validate(args.dump()))
    model = model_access.first_choice(caller.user) or runtimes.DEFAULT_SELECTION
    with transaction.atomic():
        args.chat_session_id = create(caller, Create(**dict(model), title=TERMINAL_TITLE)).session_id
        PersonalChat.objects.filter(pk=args.chat_session_id).update(manually_named=False)
    try:
        return create_terminal(caller, args)
    except Exception:
        with transaction.atomic():
            removal.delete(eventlog.lock_session(args.chat_session_id), caller.user)
        raise


@personal_command("list", repeatable=True)
def list_chats(caller: Caller, args: ListChats) -> Chats:
    """Your chats, the latest first."""
    chats = caller.chats if args.include_archived else caller.chats.filter(archived_at=None)
    return Chats(sessions=summaries_of(list(chats.order_by("-last_activity_at"))))


@personal_command("listPage", repeatable=True)
def list_page(caller: Caller, args: ListPage) -> listing.ChatPage:
    """Your latest chats, with those that are pinned, are unread or wait for you."""
    return listing.page_of(caller.chats, limit=args.limit, query=args.query, include=args.include)


@personal_command("getSummary", repeatable=True)
def get_summary(caller: Caller, args: OfSession) -> PersonalSummary:
    """One chat's model and state."""
    return summary_of(caller.chat(args.session_id))


@personal_command("updateSession")
def update_session(caller: Caller, args: Update) -> PersonalSummary:
    """Change a chat's model, title, permission mode or pin. A running turn keeps its model to its end."""
    chat = (session := caller.chat(args.session_id)).personal
    if args.title and args.manually_named is False and chat.manually_named:
        args.title = None
    elif args.title or args.manually_named is not None:
        chat.manually_named = args.manually_named is not False
    chat.pinned = chat.pinned if args.pinned is None else args.pinned
    session = args.apply(session, caller.user)
    chat.save(update_fields=("manually_named", "pinned"))
    roster.changed(session)
    return summary_of(session)


@personal_command("markRead", repeatable=True)
def mark_read(caller: Caller, args: OfSession) -> PersonalSummary:
    """Take away a chat's unread mark."""
    session = caller.chat(args.session_id)
    if PersonalChat.objects.filter(pk=session.pk, unread=True).update(unread=False):
        roster.changed(session)
    return summary_of(session)


@personal_command("search", repeatable=True)
def search_chats(caller: Caller, args: Search) -> Found:
    """A ranked search of what was said in your chats, archived ones too."""
    return Found(rows=search.search(caller.user, args.query, limit=args.limit, typing=args.typing))


@personal_command("export", repeatable=True)
def export_chat(caller: Caller, args: OfSession) -> Exported:
    """A chat's messages and answers, as Markdown."""
    session = caller.chat(args.session_id)
    name = slugify(session.title, allow_unicode=True) or "chat"
    return Exported(filename=f"{name}.md", markdown=export.as_markdown(session, caller.user.zone))
