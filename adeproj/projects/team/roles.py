"""Who is in a project, and as what."""

from django.db import transaction

from adeproj.accounts import rights
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.accounts.users import name_meant_by
from adeproj.core.errors import Conflict, NotFound
from adeproj.projects.access import admit
from adeproj.projects.models import Membership, Project
from adeproj.projects.topics import announce_project


def lock_team(project: Project) -> None:
    """What is read of its roles from here on holds until the transaction ends."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)


@transaction.atomic
def change_role(project: Project, name: str, role: Role | None, *, by: User) -> None:
    """Of someone who is still a member, by someone who is still an owner."""
    lock_team(project)
    admit(by, project.pk, Role.OWNER)
    if not (user := User.objects.filter(username=name_meant_by(name), memberships__project=project).first()):
        raise NotFound(f"{project.name} has no member {name!r}.")
    set_role(project, user, role)


@transaction.atomic
def set_role(project: Project, user: User, role: Role | None) -> None:
    """With no role, the user leaves the project."""
    lock_team(project)  # or two owners could remove each other
    if role is None:
        project.memberships.filter(user=user).delete()
    else:
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    if not project.memberships.filter(role=Role.OWNER, user__is_active=True).exists():
        raise Conflict(f"{project.name} needs at least one owner.")
    if role is not Role.OWNER:
        project.invitations.filter(inviter=user).delete()
    rights.tell_all(user.pk)
    announce_project(project.pk)


@transaction.atomic
def remove_everyone(project: Project, *, by: User) -> None:
    """This is how a project is removed. Its rows stay, so it can be added again."""
    lock_team(project)
    admit(by, project.pk, Role.OWNER)
    members = list(project.memberships.values_list("user", flat=True))
    project.memberships.all().delete()
    project.invitations.all().delete()
    for user_id in members:
        rights.tell_all(user_id)
