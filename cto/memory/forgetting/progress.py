"""For long work that holds text in memory, and must not store words that were forgotten meanwhile."""

from uuid import UUID

from django.db import transaction

from adeproj.chat.turns import leases
from adeproj.core.db import locks
from cto.models import Revision


@transaction.atomic
def forgettings_in(project_id: UUID) -> int | None:
    """Return how often the project has had words forgotten, or None while that is under way."""
    if locks.is_taken(leases.pause_of(project_id)):
        return None
    return Revision.objects.filter(seat=project_id, kind=Revision.Kind.FORGET).count()
