from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from adeproj.accounts.roles import Role
from adeproj.chat.transcript.events import Place
from adeproj.chat.turns import searchable
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from cto import seats
from cto.actions.thread import budget_of
from cto.context.facts import fit_facts
from cto.identity.services import identity_of
from cto.memory.facts import services as facts
from cto.memory.search.similar import similar_facts
from cto.mirror.sync import fresh_seat
from cto.models import Fact
from cto.tools.memory import SaveMemory

RowId = Annotated[int, Field(ge=1, lt=2**31)]


class Save(SaveMemory):
    via: Literal["person", "agent"] = "person"
    """`agent` says that a program chose the words."""


class Similar(Wire):
    id: int
    text: str


class Saved(Wire):
    id: int
    fact: str
    saved: bool
    """False if memory already held it."""
    similar: list[Similar]
    """Facts that it may correct. If it does, save it again with `replaces`."""


class ListFacts(Args):
    archived: bool = False
    limit: int = Field(5000, ge=1, le=5000)
    offset: int = Field(0, ge=0, lt=2**31)


class FactRow(Wire):
    id: int
    text: str
    pinned: bool
    via: str
    author: str | None
    at: Timestamp
    place: Place | None
    """The message from which it was saved."""
    in_prompt: Literal["whole", "cut", "no"]
    archived_because: str | None


class FactList(Wire):
    facts: list[FactRow]
    """Newest first."""
    active_count: int
    archived_count: int
    revision: int


class OfFact(Args):
    fact_id: RowId
    base_text: str | None = None
    """The fact as the caller last saw it. If it reads otherwise by now, the change is refused as `edit_conflict`."""


class Correct(OfFact):
    text: str


class Pin(OfFact):
    pinned: bool = True


class OfFacts(Args):
    fact_ids: list[RowId] = Field(min_length=1, max_length=5000)


class Archive(OfFacts):
    base_texts: list[str] | None = Field(None, max_length=200)
    """Each fact as the caller last saw it. If one reads otherwise by now, none is archived."""

    @model_validator(mode="after")
    def _one_for_each(self) -> Self:
        if self.base_texts is not None and len(self.base_texts) != len(self.fact_ids):
            raise ValueError("give one of baseTexts for each of factIds")
        return self


class Changed(Wire):
    revision: int | None = None
    """For `cto.undoMemoryChange`. Null if nothing changed."""


@contextmanager
def noting_change(member: Member) -> Iterator[Changed]:
    before, changed = seats.lock_seat(member.project.id).memory_revision, Changed()
    yield changed
    after = seats.seat_of(member.project.id).memory_revision
    changed.revision = after if after != before else None


@project_command("cto.saveMemory", Role.MEMBER, queueable=True)
def save_memory(member: Member, args: Save) -> Saved:
    """Add one fact, or correct one."""
    source = seats.Source.of(member) if member.turn_id else seats.Source(Fact.Via(args.via), member.user)
    fact, new = facts.save_fact(member.project.id, args.fact, source, replaces=args.replaces)
    similar = [] if args.replaces else [Similar(id=each.pk, text=each.text) for each in similar_facts(fact)]
    return Saved(id=fact.pk, fact=fact.text, saved=new, similar=similar)


@project_command("cto.listFacts", Role.VIEWER)
def list_facts(member: Member, args: ListFacts) -> FactList:
    """The facts in memory, or the archived ones, with their sources and whether the next prompt has them."""
    seat = fresh_seat(member.project.id)
    fitted = fit_facts(seat, budget_of(identity_of(seat).model_preferences))
    everything = Fact.objects.filter(seat=seat).select_related("author").reverse()
    active, archived = everything.filter(archived_because=""), everything.exclude(archived_because="")
    shown = list((archived if args.archived else active)[args.offset : args.offset + args.limit])
    places = searchable.places_of(fact.turn_id for fact in shown if fact.turn_id)
    rows = [
        FactRow(
            id=fact.pk,
            text=fact.text,
            pinned=fact.pinned,
            via=fact.via,
            author=fact.author_name or None,
            at=fact.created_at,
            place=places.get((searchable.MESSAGE, fact.turn_id)) if fact.turn_id else None,
            in_prompt="cut" if fact.pk in fitted.cut_short else "whole" if fact.pk in fitted.lines else "no",
            archived_because=fact.archived_because or None,
        )
        for fact in shown
    ]
    return FactList(
        facts=rows, active_count=active.count(), archived_count=archived.count(), revision=seat.memory_revision
    )


@project_command("cto.correctFact", Role.MEMBER)
def correct_fact(member: Member, args: Correct) -> Changed:
    """Supersede a fact. Its old wording goes to the archive, and never reaches the prompt again."""
    with noting_change(member) as changed:
        fact = facts.fact_in(member.project.id, args.fact_id)
        facts.correct_fact(fact, args.text, seats.Source.of(member), base_text=args.base_text)
    return changed


@project_command("cto.pinFact", Role.MEMBER)
def pin_fact(member: Member, args: Pin) -> Changed:
    """A pinned fact takes its room in the prompt before any newer one."""
    with noting_change(member) as changed:
        fact = facts.fact_in(member.project.id, args.fact_id)
        facts.pin_fact(fact, seats.Source.of(member), pinned=args.pinned, base_text=args.base_text)
    return changed


@project_command("cto.archiveFacts", Role.MEMBER, stepwise=True)
def archive_facts(member: Member, args: Archive) -> Changed:
    """Take facts out of memory. They can still be found and restored."""
    source = seats.Source.of(member)
    if args.base_texts is None:
        return Changed(revision=facts.archive_facts(member.project.id, args.fact_ids, source))
    as_seen = dict(zip(args.fact_ids, args.base_texts, strict=True))
    return Changed(revision=facts.archive_as_seen(member.project.id, as_seen, source))


@project_command("cto.restoreFacts", Role.MEMBER, stepwise=True)
def restore_facts(member: Member, args: OfFacts) -> Changed:
    """Bring archived facts back, as the newest."""
    return Changed(revision=facts.restore_facts(member.project.id, args.fact_ids, seats.Source.of(member)))
