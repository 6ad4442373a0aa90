from uuid import UUID

from celery import shared_task

from adeproj.core.background import jobs
from cto.delegation import progress
from cto.delegation.environment import detecting, trial
from cto.delegation.landing import queue
from cto.delegation.models import BaseHealth, Delegation, Environment, LandingQueue, Plan, TestRun
from cto.delegation.plans import running
from cto.delegation.verification import red_base, suite


@shared_task(name=Delegation.task)
def advance(key: str) -> None:
    jobs.run(Delegation, UUID(key), progress.advance)


@shared_task(name=Plan.task)
def advance_plan(key: str) -> None:
    jobs.run(Plan, UUID(key), running.advance)


@shared_task(name=LandingQueue.task)
def land(key: str) -> None:
    jobs.run(LandingQueue, UUID(key), queue.advance)


@shared_task(name=BaseHealth.task)
def check_base(key: str) -> None:
    jobs.run(BaseHealth, UUID(key), red_base.investigate)


@shared_task(name=TestRun.task)
def run_tests(key: str) -> None:
    jobs.run(TestRun, UUID(key), suite.perform)


@shared_task(name=Environment.task)
def advance_environment(key: str) -> None:
    jobs.run(Environment, UUID(key), _detect_or_try)


def _detect_or_try(key: UUID, claim: jobs.Claim) -> None:
    row = Environment.objects.select_related("project", "accepted_by").get(pk=key)
    if row.status == Environment.Status.TRYING:
        trial.try_out(row, claim)
    elif row.is_detecting:
        detecting.detect_and_propose(row, claim)
