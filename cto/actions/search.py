from collections.abc import Iterator
from itertools import islice
from uuid import UUID
from zoneinfo import ZoneInfo

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.chat.sessions.callers import readable_by
from adeproj.chat.sessions.plain_chats import UNTITLED
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Timestamp, Wire
from adeproj.core.zones import checked_zone
from adeproj.projects.access import Member, project_command, projects_of
from adeproj.search.snippets import Piece
from adeproj.search.titles import match_title
from cto.memory.search import services as search
from cto.mirror.sync import fresh_seat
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


@project_command("cto.searchMemory", Role.VIEWER)
def search_memory(member: Member, args: search.Search) -> search.Found:
    """A ranked search of the facts, notes, archive, thread state, journal, transcript and imported history."""
    return search.search_memory(fresh_seat(member.project.id), args)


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
