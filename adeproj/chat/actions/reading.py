from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.models import Session
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.sessions.services import SessionSummary, session_in, summarize, summarize_all
from adeproj.chat.transcript import pager
from adeproj.chat.transcript.events import Envelope
from adeproj.chat.transcript.markdown import RenderedAnswer, render_answers
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command


class OfSession(Args):
    session_id: UUID


class ListChats(Args):
    include_identity: bool = False
    include_archived: bool = False


class ChatList(Wire):
    sessions: list[SessionSummary]


class GetHistory(OfSession):
    max_events: int = Field(pager.PAGE_EVENTS, ge=1)
    max_bytes: int = Field(pager.PAGE_BYTES, ge=1)
    render: bool = False


class GetHistoryPage(OfSession):
    before_offset: int = Field(ge=0)
    """The `startOffset` of the page after it."""
    max_bytes: int = Field(pager.PAGE_BYTES, ge=1)
    render: bool = False


class HistoryPage(Wire):
    session_id: UUID
    events: list[Envelope]
    start_offset: int
    has_more: bool
    truncated: bool
    rendered: list[RenderedAnswer]

    @classmethod
    def of(cls, session: Session, events: list[Envelope], *, render: bool) -> "HistoryPage":
        start = events[0].sequence if events else 0
        rendered = render_answers(session.id, events) if render else []
        older = start > 1
        return cls(
            session_id=session.id, events=events, start_offset=start, has_more=older, truncated=older, rendered=rendered
        )


@project_command("chat.list", Role.VIEWER)
def list_chats(member: Member, args: ListChats) -> ChatList:
    """The project's roster. Standing seats are left out unless asked for."""
    sessions = member.project.sessions.filter(deleted_at=None).select_related("lane").order_by("-last_activity_at")
    listed = sessions if args.include_identity else sessions.filter(identity_key="")
    return ChatList(sessions=summarize_all(list(listed if args.include_archived else listed.filter(archived_at=None))))


@project_command("chat.getSummary", Role.VIEWER)
def get_summary(member: Member, args: OfSession) -> SessionSummary:
    """One chat's model and state."""
    return summarize(session_in(member.project, args.session_id))


@chat_command("getEventHistory", Role.VIEWER, people_only=True)
def get_history(caller: Caller, args: GetHistory) -> HistoryPage:
    """The newest events, oldest first."""
    session = caller.chat(args.session_id)
    events = pager.page_before(
        session.id,
        session.last_sequence + 1,
        max_events=min(args.max_events, pager.VIEW_EVENTS),
        max_bytes=min(args.max_bytes, pager.VIEW_BYTES),
    )
    return HistoryPage.of(session, events, render=args.render)


@chat_command("getEventHistoryPage", Role.VIEWER, people_only=True)
def get_history_page(caller: Caller, args: GetHistoryPage) -> HistoryPage:
    """The events just before an offset, oldest first."""
    session = caller.chat(args.session_id)
    before = min(args.before_offset, session.last_sequence + 1)
    events = pager.page_before(session.id, before, max_bytes=min(args.max_bytes, pager.PAGE_BYTES))
    return HistoryPage.of(session, events, render=args.render)
