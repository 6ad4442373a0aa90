"""Putting a landing into its queue, and taking it out."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, NotFound
from adeproj.projects.access import Member
from adeproj.projects.models import Project
from adeproj.walls import drafts
from adeproj.walls.models import Draft
from cto.delegation.acts.land import Land
from cto.delegation.models import Landing, LandingQueue

Status = Landing.Status


def queue_of(project_id: UUID, branch: str) -> LandingQueue:
    return LandingQueue.objects.get_or_create(project_id=project_id, branch=branch)[0]


def wake(project_id: UUID, branch: str) -> None:
    jobs.make_due(LandingQueue, queue_of(project_id, branch).pk)


def enqueue(draft: Draft, **signal: object) -> None:
    """Give an approved landing the last place in its base branch's queue."""
    if draft.kind == Land.kind:
        act = Land.parse(draft.payload)
        queue = queue_of(draft.project_id, act.into)
        Landing.objects.create(queue=queue, draft=draft, lane_id=act.lane_id, commit=act.commit)
        jobs.make_due(LandingQueue, queue.pk)


def find(project: Project, landing_id: UUID) -> Landing:
    if landing := Landing.objects.filter(queue__project=project, pk=landing_id).first():
        return landing
    raise NotFound("This project has no such landing.")


@transaction.atomic
def cancel(member: Member, landing: Landing) -> None:
    """Take a landing out of the queue, unless its branch is being moved."""
    name = member.user.username
    draft = landing.draft if landing.status in Landing.OPEN else None
    if not (draft and drafts.withdraw(draft, f"{name} took it out of the queue.", name)):
        raise Conflict("That landing has ended, or is just being carried out.")
    interrupt(draft)  # first, since the queue's row is locked before a landing's
    Landing.objects.filter(pk=landing.pk).update(was_cancelled=True)


@transaction.atomic
def interrupt(draft: Draft) -> None:
    """Have the queue end a landing whose draft was withdrawn. If it is being checked, the checks are stopped."""
    for landing in Landing.objects.filter(draft=draft, status__in=Landing.OPEN):
        jobs.make_due(LandingQueue, landing.queue_id)  # this locks the queue, so the status stays as it is read
        if Landing.objects.filter(pk=landing.pk, status=Status.CHECKING).exists():
            jobs.make_due(LandingQueue, landing.queue_id, claim=None, claimed_until=timezone.now())
