"""A project's fallback model: when a chat moves to it, and when it returns."""

from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone
from django.utils.timesince import timeuntil

from adeproj.chat.models import FallbackModel, Session
from adeproj.chat.running import assembly
from adeproj.chat.transcript.events import SystemNotice
from adeproj.chat.turns import leases
from adeproj.projects.models import Project
from adeproj.projects.topics import announce_project
from adeproj.providers import runtimes
from adeproj.providers.errors import ProviderBusy, ProviderError, QuotaExhausted
from adeproj.providers.protocol import Selection

# For a vendor that does not say when to come back.
AFTER_OUTAGE = timedelta(minutes=5)
AFTER_QUOTA = timedelta(hours=1)


def of_project(project_id: UUID | None) -> Selection | None:
    named = FallbackModel.objects.filter(project=project_id).first() if project_id else None
    return named.selection if named else None


def set_for_project(project: Project, selection: Selection | None) -> None:
    """Name the fallback, or remove it. Chats that are on the old one try their own model again."""
    if selection:
        FallbackModel.objects.update_or_create(
            project=project, defaults={"chosen_model": runtimes.checked(selection).dump()}
        )
    else:
        FallbackModel.objects.filter(project=project).delete()
    now = timezone.now()
    project.sessions.filter(fallback_until__gt=now).update(fallback_until=now)
    announce_project(project.id)


def for_chat(session: Session) -> Selection | None:
    """Return the model that could take over from the chat's own."""
    named, own = of_project(session.project_id), session.selection
    return named if named and (named.provider, named.model) != (own.provider, own.model) else None


def begin(lease: leases.Lease, selection: Selection, error: ProviderError) -> datetime:
    """Move the chat to the fallback in the middle of a turn. Return when its own model will be tried again."""
    until = _reset_of(error)
    with leases.holding(lease) as session:
        assert session.project, "only a project has a fallback"
        own = session.bound_selection
        state = "is out of quota" if isinstance(error, QuotaExhausted) else "is not answering"
        wait = timeuntil(until + timedelta(seconds=59), depth=1)  # it rounds down to minutes
        message = (
            f"{own.model} {state}, so this chat goes on with {selection.model}. "
            f"It returns in about {wait}, after {session.project.local(until):%Y-%m-%d %H:%M %Z}."
        )
        assembly.switch_model(lease, selection, SystemNotice(notice_kind="model_fallback", message=message))
        if session.selection == own and for_chat(session) == selection:  # otherwise one was changed meanwhile
            session.fallback_until = until
            session.save(update_fields=("fallback_until",))
    return until


def end(lease: leases.Lease) -> None:
    """Have the next turn try the chat's own model."""
    with leases.holding(lease) as session:
        session.fallback_until = None
        session.save(update_fields=("fallback_until",))


def _reset_of(error: ProviderError) -> datetime:
    now = timezone.now()
    if isinstance(error, QuotaExhausted):
        return error.resets_at if error.resets_at and error.resets_at > now else now + AFTER_QUOTA
    asked = error.retry_after if isinstance(error, ProviderBusy) else None
    return now + (timedelta(seconds=asked) if asked else AFTER_OUTAGE)
