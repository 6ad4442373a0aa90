from uuid import UUID

from celery import shared_task

from adeproj.chat.models import Session
from adeproj.chat.running.worker import this_worker
from adeproj.chat.turns import searchable
from adeproj.chat.turns.queue import RUN_SESSION_TASK
from adeproj.core.background import loop
from adeproj.search import rebuilding


@shared_task(name=RUN_SESSION_TASK)
def run_session(session_id: str) -> None:
    loop.wait_for(this_worker.run_session(UUID(session_id)))


@shared_task(name=searchable.BUILD_TASK)
def build_index(session_id: str) -> None:
    if session := Session.objects.filter(pk=session_id).first():
        rebuilding.ensure(searchable.scope_of(session))
