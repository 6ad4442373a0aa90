"""A lane's files. They are for members only, since a checkout holds files that git does not track."""

from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.errors import Forbidden
from adeproj.core.wire import Args, Wire
from adeproj.environments import hidden_files
from adeproj.environments.provisions import provision_of, provisions_of
from adeproj.projects.access import Member, project_command
from adeproj.projects.lanes import files, services
from cto.delegation.actions.lane_args import ReadLane


class Workspace(Wire):
    lane_id: UUID
    name: str
    path: str


class Workspaces(Wire):
    workspaces: list[Workspace]


class ReadFile(ReadLane):
    path: str


class File(Wire):
    text: str


class SearchText(ReadLane):
    query: str = Field(pattern=r"^[^\n]+$", max_length=1000)
    path: str | None = None
    limit: int = Field(50, ge=1, le=500)


class Matches(Wire):
    more: bool
    matches: list[files.Match]


@project_command("files.listWorkspaces", Role.MEMBER, repeatable=True)
def list_workspaces(member: Member, args: Args) -> Workspaces:
    """Each lane's folder."""
    lanes = services.lanes_of(member.project)
    return Workspaces(workspaces=[Workspace(lane_id=lane.pk, name=lane.name, path=lane.path) for lane in lanes])


@project_command("files.read", Role.MEMBER, repeatable=True)
def read(member: Member, args: ReadFile) -> File:
    """Read a text file in a lane."""
    lane = args.lane(member)
    text = files.read(lane, args.path)
    if member.turn_id or member.role != Role.OWNER:
        handed_over = provisions_of(lane.project_id).copied_files
        if (lane.folder / args.path).resolve() in hidden_files.hidden_in(lane.folder, handed_over):
            raise Forbidden(hidden_files.REFUSAL.format(args.path))
    return File(text=provision_of(lane.project_id).mask.apply(text))


@project_command("files.searchText", Role.MEMBER, repeatable=True)
def search_text(member: Member, args: SearchText) -> Matches:
    """Find plain text in a lane's tracked files."""
    found = files.search(args.lane(member), args.query, args.path, args.limit + 1, provision_of(member.project.pk).mask)
    return Matches(matches=found[: args.limit], more=len(found) > args.limit)
