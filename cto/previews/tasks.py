from uuid import UUID

from celery import shared_task

from adeproj.core.background import jobs
from cto.previews import running
from cto.previews.models import Preview


@shared_task(name=Preview.task)
def advance(key: str) -> None:
    jobs.run(Preview, UUID(key), running.advance)
