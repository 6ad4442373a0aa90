"""What follows when a lane has landed."""

from django.db import transaction
from django.utils import timezone

from adeproj.chat import eventlog, jobs, roster
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane
from cto.delegation import live, reports, standing
from cto.delegation.models import Delegation, WorkSettings


def after_landing(lane: Lane, **signal: object) -> None:
    rules = WorkSettings.of(lane.project_id)
    has_more = reading.has_checkout(lane) and reading.head_of(lane) != lane.landed_commit
    rest = " The lane has other commits, which have not landed." if has_more else ""
    for delegation in lane.delegations.select_related("session"):
        proof, outcome = standing.latest_proof(delegation), f"Landed on {lane.base_branch} as {lane.merge_commit[:10]}"
        reports.note(lane.project_id, delegation, f"{outcome}: {delegation.session.title}.{rest}")
        with transaction.atomic():
            session = eventlog.lock_session(delegation.pk)
            Delegation.objects.filter(pk=delegation.pk).update(problem="")
            if proof and standing.needs_live_proof(proof, rules):
                jobs.make_due(Delegation, delegation.pk, live_until=timezone.now() + live.PATIENCE)
            elif not has_more:
                roster.settle(session, "server", outcome[:200])
