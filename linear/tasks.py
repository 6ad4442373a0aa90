from uuid import UUID

from celery import shared_task

from adeproj.core.background import jobs
from linear import reflection
from linear.models import IssueLink


@shared_task(name=IssueLink.task)
def reflect(key: str) -> None:
    jobs.run(IssueLink, UUID(key), reflection.reflect)
