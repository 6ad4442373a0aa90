from collections.abc import Iterator
from itertools import islice
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.sessions.callers import readable_by
from adeproj.chat.sessions.plain_chats import UNTITLED
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.core.zones import checked_zone
from adeproj.projects.access import Member, project_command, projects_of
from adeproj.search.meaning import vectors
from adeproj.search.meaning.loading import ModelStatus, loader
from adeproj.search.text.snippets import Piece
from adeproj.search.text.titles import match_title
from cto import seats
from cto.context.recall import recall_for_outsider
from cto.memory.repository import following
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.memory.search.reindex import ensure_index
from cto.memory.transfer.records import LONGEST_TEXT
from cto.mirror.sync import fresh_seat
from cto.models import Seat
from cto.seats import IDENTITY_KEY

MOST_CHATS = 5


class SearchAll(search.Search):
    typing: bool = False
    """The last word may be unfinished, and only rows that hold a word of the query are given."""
    time_zone: str | None = None
    """The zone in which dates are meant. By default it is each project's own."""


class ProjectRow(search.Row):
    project_id: UUID
    project_name: str


class ChatRow(Wire):
    session_id: UUID
    project_id: UUID
    project_name: str
    at: Timestamp
    highlighted: list[Piece]
    """Its title, in pieces."""


class FoundAll(Wire):
    query: str
    chats: list[ChatRow]
    """The latest workers and project chats whose titles match. A search by kind or by author gives none."""
    rows: list[ProjectRow]
    more: bool


class FoundInProject(search.Found):
    pending: int
    """How many commits and documents are yet to be read, and how many passages wait for their vectors."""


class SearchStatus(Wire):
    pending: int
    embedding: ModelStatus


class RecallFor(Args):
    text: str = Field(max_length=LONGEST_TEXT)
    without: str | None = Field(None, max_length=200)
    """An imported conversation that the reader sees anyway."""


class Quotations(Wire):
    text: str
    """It is empty if nothing is relevant."""


@project_command("cto.searchMemory", Role.VIEWER)
def search_memory(member: Member, args: search.Search) -> FoundInProject:
    """A ranked search of all that the project remembers, by words and by meaning."""
    seat = fresh_seat(member.project.id)
    pending = _pending_in(seat)  # first, so that 0 holds for the rows too
    return FoundInProject(**dict(search.search_memory(seat, args)), pending=pending)


@project_command("cto.getSearchStatus", Role.VIEWER)
def get_search_status(member: Member, args: Args) -> SearchStatus:
    """Whether search goes by meaning, and how much it has yet to take in."""
    pending = _pending_in(seats.seat_of(member.project.id))
    return SearchStatus(pending=pending, embedding=loader().status())


@project_command("cto.recall", Role.VIEWER, repeatable=True)
def recall(member: Member, args: RecallFor) -> Quotations:
    """What memory holds that bears on a message, as quotations to put before it."""
    found = recall_for_outsider(fresh_seat(member.project.id), args.text, without=args.without)
    return Quotations(text=found.text.strip() if found else "")


@runtime_command("search.query", repeatable=True)
def search_all(user: User, args: SearchAll) -> FoundAll:
    """The same search, over all of your projects."""
    zone = ZoneInfo(checked_zone(args.time_zone)) if args.time_zone else None
    rows, more = [], False
    for project in projects_of(user):
        found = search.search_memory(fresh_seat(project.id), args, typing=args.typing, zone=zone)
        rows += [ProjectRow(**dict(row), project_id=project.id, project_name=project.name) for row in found.rows]
        more |= found.more
    rows.sort(key=lambda row: (row.score, row.at), reverse=True)
    chats = [] if args.kinds or args.author else list(islice(_chats_by_title(user, args, zone), MOST_CHATS))
    return FoundAll(query=args.query, chats=chats, rows=rows[: args.limit], more=more or len(rows) > args.limit)


def _chats_by_title(user: User, args: SearchAll, zone: ZoneInfo | None) -> Iterator[ChatRow]:
    """Yield the chats whose titles match, and that were in use between the search's dates."""
    chats = readable_by(user).filter(project__isnull=False).exclude(identity_key=IDENTITY_KEY).exclude(title=UNTITLED)
    columns = ("pk", "title", "created_at", "last_activity_at", "project", "project__name", "project__time_zone")
    for row in chats.order_by("-created_at").values(*columns).iterator():
        if not (pieces := match_title(row["title"], args.query, typing=args.typing)):
            continue
        its_zone = zone or ZoneInfo(row["project__time_zone"])
        first, last = (moment.astimezone(its_zone).date() for moment in (row["created_at"], row["last_activity_at"]))
        if first <= (args.until or first) and last >= (args.since or last):
            project = {"project_id": row["project"], "project_name": row["project__name"]}
            yield ChatRow(session_id=row["pk"], at=row["last_activity_at"], highlighted=pieces, **project)


def _pending_in(seat: Seat) -> int:
    unread = following.pending_in(seat)  # first, since what is read then waits for its vectors
    ensure_index(seat.pk)
    return unread + vectors.pending_in(indexing.scope_of(seat.pk))
