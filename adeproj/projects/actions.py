from pathlib import Path
from uuid import UUID

from pydantic import Field

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.commands.registry import runtime_command
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Args, Wire
from adeproj.projects import moving, services
from adeproj.projects.access import admit, memberships_of
from adeproj.projects.models import Project
from adeproj.projects.team import actions as _team  # noqa: F401
from adeproj.projects.team import roles


class ProjectRow(Wire):
    id: UUID
    name: str
    root: str
    folder_missing: bool
    """There is no repository at `root` any more. `projects.move` mends that."""
    time_zone: str
    role: Role
    """The caller's."""


class AddedProject(ProjectRow):
    notice: str | None
    """What to tell the user, such as that the folder was a subfolder and its whole repository is the project."""


class Prospect(Wire):
    root: str
    """The folder that would be the project."""
    notice: str | None


class ProjectList(Wire):
    projects: list[ProjectRow]


class OfFolder(Args):
    root: str = Field(max_length=4096)

    @property
    def folder(self) -> Path:
        folder = Path.home() / self.root[2:] if self.root.startswith("~/") else Path(self.root)
        if not folder.is_absolute():
            raise InvalidArgument("Give the repository's absolute path on the server.")
        return folder


class OfProject(Args):
    id: UUID


class MoveProject(OfProject, OfFolder):
    pass


class UpdateProject(OfProject):
    name: str | None = Field(None, min_length=1, max_length=255)
    time_zone: str | None = None


def _row(project: Project, role: str) -> ProjectRow:
    return ProjectRow(
        id=project.id,
        name=project.name,
        root=project.root,
        folder_missing=not project.has_folder,
        time_zone=project.time_zone,
        role=Role(role),
    )


@runtime_command("projects.list", repeatable=True)
def list_projects(user: User, args: Args) -> ProjectList:
    """The projects of which you are a member."""
    return ProjectList(projects=[_row(membership.project, membership.role) for membership in memberships_of(user)])


@runtime_command("projects.add", admin=True)
def add_project(user: User, args: OfFolder) -> AddedProject:
    """Register a git repository on the server as a project, with you as its owner. A subfolder stands for all of it."""
    notice = services.notice_for(args.folder)
    project = services.add_project(args.folder, user)
    return AddedProject(**dict(_row(project, admit(user, project.id, Role.VIEWER).role)), notice=notice)


@runtime_command("projects.previewAdd", admin=True, repeatable=True)
def preview_add(user: User, args: OfFolder) -> Prospect:
    """What `projects.add` would do with a folder."""
    return Prospect(root=str(services.repository_root(args.folder)), notice=services.notice_for(args.folder))


@runtime_command("projects.move", repeatable=True, checks_role=Role.OWNER)
def move_project(user: User, args: MoveProject) -> ProjectRow:
    """Point a project that you own at the place to which its folder was moved. Any other folder needs an admin."""
    owner = admit(user, args.id, Role.OWNER)
    return _row(moving.move_project(owner.project, args.folder, user), owner.role)


@runtime_command("projects.update", checks_role=Role.OWNER)
def update_project(user: User, args: UpdateProject) -> ProjectRow:
    """Rename a project that you own, or set the time zone of its journal."""
    owner = admit(user, args.id, Role.OWNER)
    return _row(services.update_project(owner.project, name=args.name, time_zone=args.time_zone), owner.role)


@runtime_command("projects.remove", checks_role=Role.OWNER)
def remove_project(user: User, args: OfProject) -> Wire:
    """Take a project that you own away from everyone. `projects.add` brings it back, with its thread and memory."""
    roles.remove_everyone(admit(user, args.id, Role.OWNER).project, by=user)
    return Wire()
