"""Landing verified work without a yes, where an owner allows that."""

from datetime import timedelta

from django.utils import timezone

from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.github.client import GitHubError
from adeproj.walls.asking import ask
from cto.delegation import delivery, reports, standing
from cto.delegation.landing import rules as landing_rules
from cto.delegation.landing.asking import of_lane
from cto.delegation.models import Delegation, Verification, WorkSettings

WHILE_CHECKS_RUN = timedelta(seconds=15)
CHECKS_APPEAR_WITHIN = timedelta(minutes=1)


def consider(delegation: Delegation) -> timedelta | None:
    lane, proof = delegation.lane, standing.latest_proof(delegation)
    if lane.deleted_at:
        return None
    if lane.project.is_removed:
        return timedelta(minutes=2)
    is_next = proof and not proof.tried_landing and not delegation.problem and proof.commit != lane.landed_commit
    if proof and is_next and landing_rules.may_land_by_itself(proof, WorkSettings.of(lane.project_id)):
        try:
            return _land_by_itself(delegation, proof)
        except GitHubError:
            return None
    return None


def _land_by_itself(delegation: Delegation, proof: Verification) -> timedelta | None:
    try:
        act = of_lane(delegation.lane)
        is_early = act.repository and act.checks == "none" and timezone.now() < proof.created_at + CHECKS_APPEAR_WITHIN
        if act.checks == "pending" or is_early:
            return WHILE_CHECKS_RUN
        if act.checks == "failed" or act.commit != proof.commit:
            raise Conflict("Its checks on GitHub failed." if act.checks == "failed" else "It has a later commit.")
        ask(delivery.member_for(delegation), act)
    except GitHubError:
        raise
    except Refusal as refusal:
        reports.raise_hand(delegation, f"It did not land by itself. {refusal}")
    Verification.objects.filter(pk=proof.pk).update(tried_landing=True)
    return None
