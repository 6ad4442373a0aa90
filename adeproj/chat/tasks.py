from uuid import UUID

from celery import shared_task

from adeproj.chat.running.worker import this_worker
from adeproj.chat.turns.queue import RUN_SESSION_TASK
from adeproj.core.background import loop


@shared_task(name=RUN_SESSION_TASK)
def run_session(session_id: str) -> None:
    loop.wait_for(this_worker.run_session(UUID(session_id)))
