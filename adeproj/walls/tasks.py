from uuid import UUID

from celery import shared_task

from adeproj.walls import gate
from adeproj.walls.drafts import PERFORM_TASK


@shared_task(name=PERFORM_TASK)
def perform(draft_id: str) -> None:
    gate.perform(UUID(draft_id))
