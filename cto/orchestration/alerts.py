"""Telling people, with no model."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.core.text import shorten
from adeproj.projects.topics import announce_project
from cto import seats
from cto.memory import journal
from cto.models import Seat
from cto.orchestration.models import Alert

LONGEST = 500


def open_in(*project_ids: UUID) -> QuerySet[Alert]:
    return Alert.objects.filter(project__in=project_ids, dismissed_at=None)


def tell(seat: Seat, topic: Alert.Topic, subject: UUID, text: str) -> None:
    """The caller holds the seat's lock, and commits this with the change that it tells of, so it is told once."""
    dismiss_about(seat.pk, subject)
    alert = Alert.objects.create(project_id=seat.pk, topic=topic, subject=subject, text=shorten(text, LONGEST))
    note(seat, alert.text)


def note(seat: Seat, line: str) -> None:
    """In the journal, where the CTO sees it. The caller holds the seat's lock."""
    moment = seat.project.local(timezone.now())
    journal.add_lines(seat, moment.date(), [f"{moment:%H:%M} — {line}"], seats.BY_SERVER)


def dismiss_about(project_id: UUID, subject: UUID) -> None:
    dismiss(project_id, open_in(project_id).filter(subject=subject))


def dismiss(project_id: UUID, alerts: QuerySet[Alert]) -> None:
    alerts.update(dismissed_at=timezone.now())
    announce_project(project_id)
