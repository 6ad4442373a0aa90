from uuid import UUID

from django.db.models import F

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.core.markdown.plain_text import label_of
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from cto.orchestration import side_chats
from cto.orchestration.actions.fields import Line, Page, Text, Title
from cto.orchestration.models import SideChat


class OpenPane(Args):
    title: Title
    task: Text | None = None


class FanOut(Args):
    task: Text
    """The whole of it"""
    title: Line = ""


class Side(Wire):
    session_id: UUID
    surface: str
    title: str
    depth: int
    started_at: Timestamp
    closed_at: Timestamp | None

    @classmethod
    def of(cls, side: SideChat) -> "Side":
        chat = side.chat
        about = {"surface": chat.surface, "title": chat.title, "started_at": chat.created_at}
        return cls(session_id=chat.pk, depth=side.depth, closed_at=side.closed_at, **about)


class Sides(Wire):
    chats: list[Side]


@project_command("cto.openPane", Role.MEMBER, people_only=True)
def open_pane(member: Member, args: OpenPane) -> Side:
    """Open a chat with the CTO's profile, for one big job."""
    return Side.of(side_chats.open_pane(member, args.title, args.task))


@project_command("cto.closePane", Role.MEMBER, people_only=True)
def close_pane(member: Member, args: OfSession) -> Side:
    """Have a pane sum itself up for the thread, and end."""
    return Side.of(side_chats.close_pane(member, args.session_id))


@project_command("cto.fanOut", Role.MEMBER)
def fan_out(member: Member, args: FanOut) -> Side:
    """Give one scoped task to a sub-agent with your profile. Its report comes later, as a message: don't poll."""
    return Side.of(side_chats.fan_out(member, args.title or label_of(args.task, 60).rstrip("."), args.task))


@project_command("cto.listSideChats", Role.VIEWER)
def list_side_chats(member: Member, args: Page) -> Sides:
    """Panes and fan-outs, the open ones first."""
    rows = SideChat.objects.filter(chat__project=member.project).select_related("chat")
    return Sides(
        chats=[*map(Side.of, rows.order_by(F("closed_at").desc(nulls_first=True), "chat__created_at")[: args.limit])]
    )
