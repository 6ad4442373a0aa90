"""Whether a project is orchestrated, and within what bounds."""

from uuid import UUID

from adeproj.accounts.roles import Role
from adeproj.core.background import jobs
from adeproj.core.db.query_cache import cached_query
from adeproj.core.errors import Conflict
from adeproj.core.wire import Json
from adeproj.projects.access import Member
from adeproj.projects.topics import announce_project
from adeproj.walls import audit
from cto.orchestration.models import Orchestration, QueueItem

NOT_SET_UP = "Orchestration is off in this project. An owner can turn it on under Settings → Setup."


def settings_of(project_id: UUID) -> Orchestration:
    return Orchestration.objects.filter(pk=project_id).first() or Orchestration(project_id=project_id)


@cached_query
def is_on(project_id: UUID) -> bool:
    return Orchestration.objects.filter(pk=project_id, enabled=True).exists()


def lock(member: Member) -> Orchestration:
    """For a change to what is there, which may also be made while it is off."""
    announce_project(member.project.pk)
    return Orchestration.objects.select_for_update(no_key=True).get_or_create(pk=member.project.pk)[0]


def require(member: Member) -> Orchestration:
    """For adding something. An owner who does so in person has set it up."""
    settings = lock(member)
    if not settings.enabled and (member.turn_id or member.role is not Role.OWNER):
        raise Conflict(NOT_SET_UP)
    return settings if settings.enabled else update(member, {"enabled": True})


def update(owner: Member, changes: Json) -> Orchestration:
    settings, project_id = lock(owner), owner.project.pk
    if changes.get("queue_paused") is False:
        changes = {"enabled": True} | changes
    for name, value in changes.items():
        setattr(settings, name, value)
    settings.queue_paused |= not settings.enabled
    settings.save()
    if not settings.queue_paused:
        jobs.make_due(Orchestration, project_id)
        for item in QueueItem.objects.filter(project=project_id, status__in=QueueItem.TAKEN):
            jobs.make_due(QueueItem, item.pk)
    about = {"kind": "setting", "rule": "orchestration", "outcome": "changed", "payload_hash": audit.digest(changes)}
    audit.record(project_id, owner.user.username, **about)
    return settings
