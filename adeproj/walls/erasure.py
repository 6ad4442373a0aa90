"""Forgetting, in drafts. The audit log holds only hashes, so it stays as it is."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from adeproj.core.errors import Conflict
from adeproj.walls.models import Draft


def check_none_waits(project_id: UUID, finds: Callable[[Any], bool]) -> None:
    """Refuse if an open draft holds the words, since a person's yes is to the draft as it stands."""
    waiting = Draft.objects.filter(project_id=project_id, status__in=Draft.OPEN)
    if any(finds(payload) for payload in waiting.values_list("payload", flat=True)):
        raise Conflict("A draft that waits to be sent holds it. Deny or edit that first.")
