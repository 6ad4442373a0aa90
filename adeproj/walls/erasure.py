"""Forgetting, in drafts. The audit log holds only hashes, so it stays as it is."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from adeproj.core.errors import Conflict
from adeproj.walls.models import Draft


def erase(project_id: UUID, scrubbed: Callable[[Any], Any]) -> None:
    for draft in Draft.objects.filter(project_id=project_id).iterator():
        words = {"payload": draft.payload, "note": draft.note, "problem": draft.problem}
        if (left := {name: scrubbed(each) for name, each in words.items()}) != words:
            if draft.status in Draft.OPEN:
                raise Conflict("A draft that waits to be sent holds it. Deny or edit that first.")
            Draft.objects.filter(pk=draft.pk).update(**left)
