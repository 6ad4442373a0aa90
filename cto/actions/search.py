from uuid import UUID
from zoneinfo import ZoneInfo

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Wire
from adeproj.core.zones import checked_zone
from adeproj.projects.access import Member, project_command, projects_of
from cto.memory.search import services as search
from cto.mirror.sync import fresh_seat


class SearchAll(search.Search):
    typing: bool = False
    """The last word may be unfinished, and only rows that hold a word of the query are given."""
    time_zone: str | None = None
    """The zone in which dates are meant. By default it is each project's own."""


class ProjectRow(search.Row):
    project_id: UUID
    project_name: str


class FoundAll(Wire):
    query: str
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
    return FoundAll(query=args.query, rows=rows[: args.limit], more=more or len(rows) > args.limit)
