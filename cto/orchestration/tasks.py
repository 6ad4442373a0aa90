from uuid import UUID

from celery import shared_task

from adeproj.core.background import jobs
from cto.orchestration import loops
from cto.orchestration.bus import delivery
from cto.orchestration.models import Message, OpenLoop, Orchestration, QueueItem
from cto.orchestration.work_queue import running, taking


@shared_task(name=Message.task)
def deliver(key: str) -> None:
    jobs.run(Message, UUID(key), delivery.advance)


@shared_task(name=OpenLoop.task)
def escalate(key: str) -> None:
    jobs.run(OpenLoop, UUID(key), loops.escalate)


@shared_task(name=Orchestration.task)
def take_item(key: str) -> None:
    jobs.run(Orchestration, UUID(key), taking.take_one)


@shared_task(name=QueueItem.task)
def advance_item(key: str) -> None:
    jobs.run(QueueItem, UUID(key), running.advance)
