"""Handing a row's key to a Celery task."""

import logging
from typing import Any
from uuid import UUID

from celery import current_app

logger = logging.getLogger(__name__)


def enqueue(task: str, key: UUID | int, **route: Any) -> None:
    """Enqueue a task for a row. If the broker loses it, a sweep repeats it, and of two only one claims the row."""
    try:
        current_app.send_task(task, [str(key)], **route)
    except Exception as error:
        logger.warning("The broker did not take %s for %s (%s)", task, key, type(error).__name__)
