from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from adeproj.accounts import rights
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.errors import InvalidArgument, NotFound
from adeproj.core.zones import checked_zone
from adeproj.projects import moving
from adeproj.projects.git import GitError, ignoring, marks, unconfined_git
from adeproj.projects.git import failures as git_failures
from adeproj.projects.models import Lane, Membership, Project
from adeproj.projects.search_path import drop_lanes_from_path
from adeproj.projects.topics import announce_project

added = Signal()
"""With `project` and `by_an_admin`, in the transaction that adds it, or adds it again."""


def repository_root(folder: Path, advice: str = "`git init` makes one.") -> Path:
    if not folder.is_dir():
        raise InvalidArgument(f"{folder} is not a folder.")
    try:
        return Path(unconfined_git(folder, "rev-parse", "--show-toplevel")).resolve()
    except GitError as error:
        words, output = git_failures.split(str(error))
        said = f"{folder} is not a usable git repository. {advice if 'not a git repository' in output else words}"
        raise InvalidArgument(git_failures.with_output(said, output)) from None


def notice_for(folder: Path) -> str | None:
    """Return what adding this folder does, if that is anything but to make it a project."""
    root = repository_root(folder)
    notices = []
    if root != folder.resolve():
        notices.append(
            f"{folder} is a subfolder of the git repository {root}. The project is that whole repository, "
            "and its agents can read and change all of it. To keep them to the subfolder, make it a repository."
        )
    if moved := _moved_project(root):
        notices.append(f"This is the project {moved.name}, moved from {moved.root}. It keeps its thread and lanes.")
    return " ".join(notices) or None


def _moved_project(root: Path) -> Project | None:
    return None if Project.objects.filter(root=str(root)).exists() else moving.moved_to(root)


@transaction.atomic
def add_project(folder: Path, owner: User) -> Project:
    """Adding a repository again returns its project, even after its folder was moved."""
    root = repository_root(folder)
    if moved := _moved_project(root):
        moving.move_project(moved, root, owner)
    project, created = Project.objects.get_or_create(
        root=str(root), defaults={"name": root.name, "time_zone": settings.TIME_ZONE}
    )
    if created:
        Lane.objects.create(project=project, name="primary", path=str(root), is_primary=True)
    marks.mark(project)
    ignoring.ignore_servers_folder(root)
    drop_lanes_from_path()
    Membership.objects.get_or_create(project=project, user=owner, defaults={"role": Role.OWNER})
    rights.tell_sockets(owner.pk)
    added.send(Project, project=project, by_an_admin=owner.is_admin)
    return project


def find_project(folder: Path) -> Project:
    """By its own folder, or that of one of its lanes."""
    root = str(repository_root(folder, advice="Name the project's folder with --project."))
    project = Project.objects.filter(root=root).first() or Project.objects.filter(lanes__path=root).first()
    if project is None:
        raise NotFound(f"{folder} is not a project yet. Add it with `ade serve --project {folder}`.")
    return project


def update_project(project: Project, *, name: str | None = None, time_zone: str | None = None) -> Project:
    project.name = name or project.name
    project.time_zone = project.time_zone if time_zone is None else checked_zone(time_zone)
    project.save(update_fields=("name", "time_zone"))
    announce_project(project.pk)
    for user_id in project.memberships.values_list("user", flat=True):
        rights.tell_sockets(user_id)
    return project
