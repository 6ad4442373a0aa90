"""Having a plan looked at again when one of its tasks has moved on."""

from django.db import transaction

from adeproj.core.background import jobs
from adeproj.projects.models import Lane
from cto.delegation.models import Delegation, Plan


def wake_plan_of(delegation: Delegation, **signal: object) -> None:
    """Make its plan due after the commit, since a plan's row is locked before its workers' chats."""
    if plan_id := delegation.plan_id:
        transaction.on_commit(lambda: jobs.make_due(Plan, plan_id))


def wake_plans_in(lane: Lane, **signal: object) -> None:
    for delegation in lane.delegations.exclude(plan=None):
        wake_plan_of(delegation)
