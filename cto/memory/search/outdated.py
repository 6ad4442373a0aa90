"""What memory holds now, in place of what a message once put there."""

from uuid import UUID

from django.db.models import QuerySet

from cto.models import ArchivedLine, Fact, ImportedMessage, NotedDecision, Revision, Seat


def of_imported(seat: Seat, source_ids: list[str] | None = None) -> dict[str, str | None]:
    """For each imported message that its export marked as outdated, or whose note is overruled, what holds now."""
    rows = ImportedMessage.objects.filter(seat=seat, outdated=True).select_related("correction")
    rows = rows.order_by()  # to keep them in order, SQLite would read all of the project's
    outdated = {
        row.source_id: wording_now(row.correction) if row.correction else None
        for row in (rows if source_ids is None else rows.filter(source_id__in=source_ids))
    }
    if seat.overruled_at:
        outdated |= dict(_overruled_notes().filter(seat=seat, turn=None).values_list("source_id", "overruled_by"))
    return outdated


def of_turns(turn_ids: set[UUID]) -> dict[UUID | None, str | None]:
    """For each turn that saved a fact which no longer holds, or whose note is overruled, what holds now."""
    noted = _overruled_notes().filter(turn__in=turn_ids)
    outdated: dict[UUID | None, str | None] = dict(noted.values_list("turn", "overruled_by"))
    saved = Revision.objects.filter(turn__in=turn_ids, kind=Revision.Kind.TEXT, fact__isnull=False).exclude(after="")
    for change in saved.select_related("fact"):
        assert change.fact
        if (now := wording_now(change.fact)) != change.after:
            outdated[change.turn_id] = now or outdated.get(change.turn_id)
    return outdated


def _overruled_notes() -> QuerySet[NotedDecision]:
    return NotedDecision.objects.filter(dismissed=False).exclude(overruled_by="")


def wording_now(fact: Fact) -> str | None:
    """Of this fact, or of the one that took its place. None if it was removed."""
    seen = set()
    while fact.archived_because == Fact.CORRECTED and fact.pk not in seen:
        seen.add(fact.pk)
        line = ArchivedLine.objects.filter(seat=fact.seat_id, text=fact.text, reason=Fact.CORRECTED).last()
        fact = line.fact if line and line.fact else fact
    return fact.text if fact.archived_because in ("", Fact.OVERFLOW) else None
