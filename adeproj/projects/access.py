"""Who may do what in a project. Every door asks here."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.commands.registry import Handler, declare
from adeproj.core.errors import Forbidden, MissingProject, NotFound
from adeproj.projects.models import Membership, Project


@dataclass(frozen=True)
class Member:
    """A user who was admitted to a project."""

    user: User
    project: Project
    role: Role
    turn_id: uuid.UUID | None = None
    """Set when it is an agent that acts, in this turn of theirs."""


def admit(user: User, project_id: uuid.UUID | str | None, least_role: Role) -> Member:
    if not project_id:
        raise MissingProject("This needs a projectId. `projects.list` gives yours.")
    # The same answer for a missing project and a foreign one, so that an outsider learns nothing.
    unknown = NotFound("There is no such project, or you are not a member of it.")
    try:
        key = uuid.UUID(str(project_id))
    except ValueError:
        raise unknown from None
    membership = memberships_of(user).filter(project_id=key).first()
    if membership is None:
        raise unknown
    role = Role(membership.role)
    if not role.includes(least_role):
        raise Forbidden(f"This needs the {least_role} role in {membership.project.name}, and yours is {role}.")
    return Member(user, membership.project, role)


def memberships_of(user: User) -> QuerySet[Membership]:
    return Membership.objects.filter(user=user, user__is_active=True).select_related("project").order_by("project")


def projects_of(user: User, least_role: Role = Role.VIEWER) -> QuerySet[Project]:
    roles = [role for role in Role if role.includes(least_role)]
    return Project.objects.filter(pk__in=memberships_of(user).filter(role__in=roles).values("project"))


def project_command(
    name: str,
    least_role: Role,
    *,
    queueable: bool = False,
    repeatable: bool = False,
    slow: bool = False,
    stepwise: bool = False,
    secret: bool = False,
    people_only: bool = False,
) -> Callable[[Handler], Handler]:
    """A command within a project. Its handler gets a `Member`. Whatever a viewer may do changes nothing."""
    return declare(
        name,
        scope="project",
        least_role=least_role,
        admit=lambda user, project_id: admit(user, project_id, least_role),
        queueable=queueable,
        repeatable=repeatable or least_role is Role.VIEWER,
        slow=slow,
        stepwise=stepwise,
        secret=secret,
        for_agents=not people_only and least_role is not Role.OWNER,
    )
