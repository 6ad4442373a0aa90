"""`ade project`."""

from pathlib import Path

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.cli import calls
from adeproj.cli.startup import migrated
from adeproj.core.errors import NotFound
from adeproj.projects.access import admit
from adeproj.projects.models import Project


def move(old: Path, new: Path, name: str | None) -> str:
    with migrated():
        user = users.find_user(name) if name else users.ensure_first_admin()
        project = Project.objects.filter(root__in=(str(old.absolute()), str(old.resolve()))).first()
    if project is None:
        raise NotFound(f"No project's folder was at {old}. `ade doctor` lists those that are missing.")
    member = admit(user, project.pk, Role.OWNER)
    moved = calls.call(member, "projects.move", {"id": str(project.pk), "root": str(new.absolute())})
    return f"The project {moved['name']} is now at {moved['root']}."
