"""What was decided: facts that were saved, decisions that were noted, and plans that were approved."""

from datetime import datetime
from uuid import UUID

from adeproj.chat.turns import searchable
from cto.delegation.models import Plan
from cto.digest.items import DigestItem, DigestList, latest, merged, page_url
from cto.models import Fact, NotedDecision

_SAVED = {
    Fact.Via.PERSON: "Saved by {}",
    Fact.Via.MODEL: "Saved by the CTO, for {}",
    Fact.Via.AGENT: "Saved by an agent, for {}",
}


def decided(project_id: UUID, since: datetime) -> DigestList:
    """Return those that still hold. What was imported was decided earlier, and is left out."""
    facts = Fact.objects.filter(seat=project_id, created_at__gte=since, archived_because__in=Fact.STANDING)
    notes = NotedDecision.objects.filter(seat=project_id, said_at__gte=since, dismissed=False, overruled_by="")
    plans = Plan.objects.filter(project=project_id, created_at__gte=since).exclude(status=Plan.Status.CANCELLED)
    return merged(
        latest(facts.exclude(via=Fact.Via.IMPORT).select_related("author"), "created_at", _of_fact),
        # A note that was kept is among the facts.
        latest(notes.filter(kept_as=None, imported_in=None), "said_at", _of_note),
        latest(plans.select_related("approved_by").defer("tasks"), "created_at", _of_plan),
    )


def _of_fact(fact: Fact) -> DigestItem:
    detail = _SAVED.get(Fact.Via(fact.via), "Saved") if fact.author_name else "Saved"
    url = page_url("cto", fact.seat_id, fact=fact.pk)
    return DigestItem.of(fact.text, detail.format(fact.author_name), fact.created_at, url)


def _of_note(note: NotedDecision) -> DigestItem:
    url = page_url("cto", note.seat_id)
    if note.turn_id and (place := searchable.places_of([note.turn_id]).get((searchable.MESSAGE, note.turn_id))):
        page, chat = ("work", {"chat": place.session_id}) if place.is_aside else ("cto", {})
        url = page_url(page, note.seat_id, **chat, turn=place.turn_id, at=place.sequence)
    return DigestItem.of(note.statement, f"Noted from what {note.author} said", note.said_at, url)


def _of_plan(plan: Plan) -> DigestItem:
    url = page_url("work", plan.project_id, plan=plan.pk)
    return DigestItem.of(plan.title, f"A plan that {plan.approved_by.username} approved", plan.created_at, url)
