from django.db import transaction

from adeproj.core.errors import Refusal
from adeproj.walls.acts.base import NotSent, hash_of
from adeproj.walls.models import Draft, Policy
from cto.delegation.acts.start_plan import StartPlan
from cto.delegation.models import Plan
from cto.delegation.plans import services


@transaction.atomic
def send(act: StartPlan, policy: Policy) -> str:
    """Save the plan. A new one gets the id of its draft, and runs with the rights of whoever said yes."""
    sending = Draft.objects.filter(project=policy.pk, status=Draft.Status.SENDING)
    draft = sending.filter(payload_hash=hash_of(act.kind, act.dump())).latest("changed_at")
    assert draft.decided_by
    plan = Plan(pk=draft.pk, project=policy.project, base_branch=act.base_branch)
    if act.plan_id:
        try:
            plan = services.lock_open(policy.project, act.plan_id)
        except Refusal as refusal:
            raise NotSent(str(refusal)) from None
        act.check_fits(plan)
    plan.title = act.title
    plan.budget_usd = act.budget_usd
    plan.budget_tokens = act.budget_tokens
    plan.land_unasked = act.land_unasked
    services.adopt(plan, act.tasks, act.restarts, draft.decided_by)
    return ""
