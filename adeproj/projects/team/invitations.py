import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.accounts.tokens import digest_of
from adeproj.core.address import server_url
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import Conflict, NotFound
from adeproj.projects.access import Member
from adeproj.projects.models import Invitation, Project
from adeproj.projects.team.roles import lock_team, set_role
from adeproj.projects.topics import announce_project

DEFAULT_HOURS, MOST_HOURS = 7 * 24, 30 * 24
GONE = "This invitation has expired, was withdrawn, or has already been used. Ask for a new one."


def invite(owner: Member, role: Role, note: str = "", hours: int = DEFAULT_HOURS) -> tuple[Invitation, str]:
    """The invitation and its link."""
    now, code = timezone.now(), secrets.token_urlsafe(32)
    Invitation.objects.filter(expires_at__lte=now).delete()
    invitation = owner.project.invitations.create(
        inviter=owner.user, role=role, note=note, digest=digest_of(code), expires_at=now + timedelta(hours=hours)
    )
    announce_project(owner.project.pk)
    return invitation, f"{server_url()}/join/{code}"


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(
        expires_at__gt=timezone.now(),
        inviter__is_active=True,
        project__memberships__user=F("inviter"),
        project__memberships__role=Role.OWNER,
    ).select_related("project", "inviter")


def find(code: str) -> Invitation:
    if invitation := open_invitations().filter(digest=digest_of(code)).first():
        return invitation
    raise NotFound(GONE)


@transaction.atomic
def withdraw(project: Project, invitation_id: int) -> None:
    if not project.invitations.filter(pk=invitation_id).delete()[0]:
        raise NotFound("There is no such invitation. It may just have been used.")
    make_durable()
    announce_project(project.pk)


@transaction.atomic
def accept(code: str, user: User) -> Project:
    lock_team(find(code).project)
    invitation = find(code)  # again, since it may have ended during the wait
    held = invitation.project.memberships.filter(user=user).first()
    if held and Role(held.role).includes(Role(invitation.role)):
        raise Conflict(f"You are already in {invitation.project.name}, so the link is left for someone else.")
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:  # withdrawing takes no lock
        raise NotFound(GONE)
    set_role(invitation.project, user, Role(invitation.role))
    return invitation.project
