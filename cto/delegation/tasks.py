from uuid import UUID

from celery import shared_task

from adeproj.chat import jobs
from cto.delegation import progress, suite
from cto.delegation.models import Delegation, TestRun


@shared_task(name=Delegation.task)
def advance(key: str) -> None:
    jobs.run(Delegation, UUID(key), progress.advance)


@shared_task(name=TestRun.task)
def run_tests(key: str) -> None:
    jobs.run(TestRun, UUID(key), suite.perform)
