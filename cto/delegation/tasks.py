from uuid import UUID

from celery import shared_task

from cto.delegation import jobs, progress, suite
from cto.delegation.models import Delegation, TestRun


@shared_task(name=jobs.TASKS[Delegation])
def advance(key: str) -> None:
    jobs.run(Delegation, UUID(key), progress.advance)


@shared_task(name=jobs.TASKS[TestRun])
def run_tests(key: str) -> None:
    jobs.run(TestRun, UUID(key), suite.perform)
