"""What landed, and what failed."""

from datetime import datetime
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from cto.delegation import work_status
from cto.delegation.models import Landing, Plan, Verification
from cto.delegation.plans.tasks import tasks_of
from cto.digest.items import DigestItem, DigestList, latest, merged, page_url

_DID_NOT_LAND = (Landing.Status.CONFLICT, Landing.Status.FAILED, Landing.Status.UNPROVEN, Landing.Status.STOPPED)


def landed(project_id: UUID, since: datetime) -> DigestList:
    landings = _ended_landings(project_id, since).filter(status=Landing.Status.LANDED)
    plans = Plan.objects.filter(project=project_id, status=Plan.Status.DONE, status_since__gte=since).defer("tasks")
    return merged(latest(landings, "ended_at", _of_landing), latest(plans, "status_since", _of_plan))


def failed(project_id: UUID, since: datetime) -> DigestList:
    """Return the starts, verdicts and landings that went wrong, unless a later one has taken their place."""
    later = {"created_at__gt": OuterRef("created_at")}
    later_proofs = Verification.objects.filter(delegation=OuterRef("delegation"), live=OuterRef("live"), **later)
    proofs = (
        Verification.objects.filter(delegation__lane__project=project_id, created_at__gte=since)
        .exclude(verdict=Verification.Verdict.VERIFIED)
        # One that went back to the worker for another attempt is reported to nobody.
        .filter(Q(reported_at__isnull=False) | Q(delegation__for_queue=True))
        .exclude(Exists(later_proofs))
        .exclude(delegation__is_called_off=True)
        .exclude(live=False, delegation__lane__landed_at__gt=F("created_at"))  # a person has landed it even so
        .select_related("delegation__session")
        .defer("diff", "results")
    )
    landings = (
        _ended_landings(project_id, since)
        .filter(status__in=_DID_NOT_LAND)
        .exclude(Exists(Landing.objects.filter(Q(lane=OuterRef("lane")) | Q(draft=OuterRef("draft")), **later)))
    )
    return merged(
        latest(proofs, "created_at", _of_proof),
        latest(landings, "ended_at", _of_landing),
        _not_started(project_id, since),
    )


def _not_started(project_id: UUID, since: datetime) -> DigestList:
    """Return the tasks of open plans for which no worker could be started."""
    items = [
        DigestItem.of(task.title, problem, plan.start_failed_at, page_url("work", project_id, plan=plan.pk))
        for plan in Plan.objects.filter(project=project_id, status__in=Plan.OPEN, start_failed_at__gte=since)
        for task in tasks_of(plan)
        if (problem := plan.start_problems.get(task.key))
    ]
    return DigestList(items=items, total=len(items))


def _ended_landings(project_id: UUID, since: datetime) -> QuerySet[Landing]:
    landings = Landing.objects.filter(queue__project=project_id, ended_at__gte=since)
    return landings.select_related("queue", "lane").defer("output", "results")


def _of_landing(landing: Landing) -> DigestItem:
    project_id = landing.queue.project_id
    title = f"Commit {landing.commit[:10]}"
    url = page_url("work", project_id)
    if worker := work_status.worker_in(landing.lane):
        title = worker.session.title or title
        url = page_url("work", project_id, chat=worker.pk, tab="proof")
    elif landing.lane:
        title = landing.lane.name
        url = url if landing.lane.deleted_at else page_url("work", project_id, lane=landing.lane.pk)
    if landing.status == Landing.Status.LANDED:
        detail = f"On {landing.queue.branch}{'' if landing.is_proven else ', with no check of the merge'}"
    else:
        detail = f"It did not land. {landing.reason}"
    return DigestItem.of(title, detail, landing.ended_at, url)


def _of_plan(plan: Plan) -> DigestItem:
    url = page_url("work", plan.project_id, plan=plan.pk)
    return DigestItem.of(plan.title, "The plan is done", plan.status_since, url)


def _of_proof(proof: Verification) -> DigestItem:
    chat = proof.delegation.session
    assert chat.project_id
    detail = f"{proof.verdict.title()}{' on the live site' if proof.live else ''}. {proof.reason}"
    url = page_url("work", chat.project_id, chat=chat.pk, tab="proof")
    return DigestItem.of(chat.title or "Untitled chat", detail, proof.created_at, url)
