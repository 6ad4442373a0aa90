from celery import shared_task

from adeproj.core.background import jobs
from sync.push import sending
from sync.push.models import Delivery


@shared_task(name=Delivery.task)
def deliver(key: str) -> None:
    jobs.run(Delivery, int(key), sending.deliver)
