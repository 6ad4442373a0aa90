"""Each wording that a correction or a later note has overruled, with what holds now."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Left

from cto.memory.decisions.lines import Line
from cto.memory.decisions.wording import Difference, difference
from cto.memory.search.outdated import wording_now
from cto.models import ArchivedLine, Fact, NotedDecision, Revision, Seat

READ_OF_A_MESSAGE = 4000


@dataclass(kw_only=True)
class Overruling:
    old: str
    quote: str = ""
    """Of an overruled note. Lines have the person's words, which its statement may not share."""
    later: list[str]
    """The wordings that followed it, in order."""
    at: datetime
    is_correction: bool = False
    """A fact was corrected. Otherwise a note has a part in it."""
    in_turn: UUID | None = None
    """The turn that made the correction, whose own lines it leaves alone."""
    note_id: int | None = None
    """The note that it overrules by name."""
    sources: dict[UUID, str] = field(default_factory=dict)
    """The messages from which the old wording was saved, by their turns."""
    stated_in: list[str] = field(default_factory=list)
    """The keys of imported lines that stated it, which have no turns."""

    @property
    def now(self) -> str:
        return self.later[-1]

    @cached_property
    def differences(self) -> list[Difference]:
        """Return how what holds now differs from the old wording and its quotation, if the decision has changed."""
        if not difference(self.old, self.now).is_material:
            return []
        return [difference(text, self.now) for text in (self.old, self.quote) if text]

    def applies_to(self, line: Line) -> bool:
        """Tell whether a line is from before this, and states the old wording."""
        if (line.at and line.at >= self.at) or (line.turn_id and line.turn_id == self.in_turn):
            return False
        return any(each.is_stated_in(line.text, least_kept=self._least_kept(line, each)) for each in self.differences)

    def _least_kept(self, line: Line, change: Difference) -> int | None:
        if line.turn_id in self.sources:
            return change.kept_in_source(self.sources[line.turn_id])
        return 0 if self.stated_in and line.key in self.stated_in else None


def corrected_wordings(seat: Seat) -> QuerySet[ArchivedLine]:
    """Return the facts' earlier wordings. Each points to the fact that took its place."""
    return ArchivedLine.objects.filter(seat=seat, reason=Fact.CORRECTED, fact__isnull=False).select_related("fact")


def overrulings_of(seat: Seat) -> list[Overruling]:
    """Return the project's overrulings, oldest first, each followed through to the wording that holds now."""
    corrected = list(corrected_wordings(seat))
    found = sorted([*_of_facts(seat, corrected), *_of_notes(seat, corrected)], key=lambda each: each.at)
    latest: dict[str, Overruling] = {}
    for each in reversed(found):
        if following := latest.get(each.now):
            each.later += following.later
        latest.setdefault(each.old, each)
    return found


def _of_facts(seat: Seat, corrected: list[ArchivedLine]) -> Iterator[Overruling]:
    if not corrected:
        return
    old_texts = corrected_wordings(seat).values("text")
    standing = Fact.objects.filter(seat=seat, archived_because__in=Fact.STANDING, text__in=old_texts)
    restored = set(standing.values_list("text", flat=True))
    saves = Revision.objects.filter(seat=seat, kind=Revision.Kind.TEXT, turn__isnull=False, after__in=old_texts)
    sources: dict[str, dict[UUID, str]] = defaultdict(dict)
    for wording, turn_id, message in saves.values_list("after", "turn", Left("turn__text", READ_OF_A_MESSAGE)):
        sources[wording][turn_id] = message
    for line in corrected:
        assert line.fact
        if line.text not in restored and (now := wording_now(line.fact)):
            yield Overruling(
                old=line.text,
                later=[now],
                at=line.created_at,
                is_correction=True,
                in_turn=line.turn_id,
                sources=sources[line.text],
                stated_in=line.stated_in,
            )


def _of_notes(seat: Seat, corrected: list[ArchivedLine]) -> Iterator[Overruling]:
    replacing = NotedDecision.objects.filter(seat=seat, dismissed=False).exclude(replaces=None, replaces_fact=None)
    for note in replacing.select_related("replaces", "replaces_fact"):
        earlier = note.replaces
        while earlier and earlier.dismissed:
            earlier = earlier.replaces
        if earlier:
            yield Overruling(
                old=earlier.statement, quote=earlier.quote, later=[note.statement], at=note.said_at, note_id=earlier.pk
            )
        fact = note.replaces_fact
        if fact and fact.archived_because in Fact.STANDING and not note.kept_as_id:
            yield _between(note, fact, corrected)


def _between(note: NotedDecision, fact: Fact, corrected: list[ArchivedLine]) -> Overruling:
    """Return a note's overruling of a fact, or the reverse if the fact has been corrected since."""
    for line in corrected:
        if line.fact_id == fact.pk and line.created_at > note.said_at and difference(line.text, fact.text).is_material:
            is_in_line = not difference(note.statement, fact.text).is_material
            note_id = None if is_in_line else note.pk
            return Overruling(old=note.statement, later=[fact.text], at=line.created_at, note_id=note_id)
    return Overruling(old=fact.text, later=[note.statement], at=note.said_at)
