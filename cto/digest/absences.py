"""Knowing when a person was away from a project's thread."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.projects.access import Member
from cto.digest.summary import Digest, digest_for
from cto.models import Visit

SHORTEST_ABSENCE = timedelta(hours=4)
USUAL_SPAN = timedelta(hours=24)


def note_visit(member: Member) -> Digest | None:
    """Note that the person is here, and return the digest of an absence that they have not dismissed."""
    visit, _ = Visit.objects.get_or_create(project=member.project, user=member.user)
    since = _away_since(visit)
    digest = digest_for(member, since) if since else None
    if digest and not digest.has_news:
        digest = since = None
    # Only if it is as it was read, so that a dismissal in another tab meanwhile stands.
    _visits_of(member).filter(seen_at=visit.seen_at).update(seen_at=timezone.now(), away_since=since)
    return digest


def dismiss(member: Member) -> None:
    _visits_of(member).update(seen_at=timezone.now(), away_since=None)


def start_of_news(member: Member) -> datetime:
    """Return when the person's absence began or, if they were not away, the time a day ago."""
    visit = _visits_of(member).first()
    return (visit and _away_since(visit)) or timezone.now() - USUAL_SPAN


def _away_since(visit: Visit) -> datetime | None:
    is_back = timezone.now() - visit.seen_at >= SHORTEST_ABSENCE
    return visit.away_since or (visit.seen_at if is_back else None)


def _visits_of(member: Member) -> QuerySet[Visit]:
    return Visit.objects.filter(project=member.project, user=member.user)
