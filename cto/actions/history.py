from typing import Annotated, Self

from pydantic import Field, model_validator

from adeproj.accounts.roles import Role
from adeproj.commands import progress
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from cto import seats
from cto.actions.facts import Changed, RowId
from cto.memory.facts import revisions
from cto.memory.facts import services as facts
from cto.memory.forgetting import services as forgetting
from cto.memory.forgetting import target as forget_target
from cto.memory.transfer import imports, portable
from cto.memory.transfer.records import Message, Record
from cto.mirror.sync import fresh_seat
from cto.models import Fact


class ListHistory(Args):
    limit: int = Field(30, ge=1, le=200)
    before: RowId | None = None
    """A revision."""
    fact_id: RowId | None = None


class Undo(Args):
    revision: RowId


class WhatToForget(Args):
    fact_id: RowId | None = None
    """A fact, in all the wordings that it has had."""
    text: str = Field("", max_length=10_000)
    """Or these words, wherever they stand together."""
    keep: list[Annotated[str, Field(max_length=64)]] = Field(default_factory=list, max_length=1000)
    """The `key` of each near match in the preview that is to stay. The others are erased."""

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.fact_id is None) == (not self.text):
            raise ValueError("give either factId or text")
        return self

    def fact_in(self, member: Member) -> Fact | None:
        return facts.fact_in(member.project.id, self.fact_id) if self.fact_id else None


class Forget(WhatToForget):
    erase_messages: bool = False
    """People no longer see the messages either. Models never do."""


class Batch(Args):
    label: str = Field("History", min_length=1, max_length=200)
    continues: RowId | None = None
    """The `revision` of an earlier batch, so that one undo takes back all of them."""


class ImportHistory(Batch):
    messages: list[Message] = Field(max_length=5000)


class ImportMemory(Batch):
    records: list[Record] = Field(max_length=5000)


class SetNotesFile(Batch):
    file: str = Field(min_length=1, max_length=4096)
    """What tells it from other files, such as its path."""
    passage_ids: list[Annotated[str, Field(max_length=255)]]
    """All that it holds now, as `cto.importHistory` was given them."""


class NotesFileSet(Wire):
    returned: int
    """Passages that an earlier version had dropped."""
    dropped: int
    revision: int | None


class Imported(Wire):
    added: int
    skipped: int
    """They were known already, or empty."""
    clashing: int = 0
    """Those of the skipped whose id the project has for another text."""
    revision: int | None
    """Null as long as nothing was added."""


@project_command("cto.listMemoryHistory", Role.VIEWER)
def list_history(member: Member, args: ListHistory) -> revisions.History:
    """The changes to memory, each with its diff."""
    return revisions.history(fresh_seat(member.project.id), limit=args.limit, before=args.before, fact_id=args.fact_id)


@project_command("cto.undoMemoryChange", Role.MEMBER, stepwise=True)
def undo(member: Member, args: Undo) -> Changed:
    """Take back one change, whoever made it. Later ones stay."""
    fresh_seat(member.project.id)
    return Changed(revision=revisions.undo(member.project.id, args.revision, seats.Source.of(member)))


@project_command("cto.previewForget", Role.OWNER, repeatable=True)
def preview_forget(member: Member, args: WhatToForget) -> forget_target.Preview:
    """What `cto.forget` would erase."""
    seat = fresh_seat(member.project.id)
    target = forget_target.find_target(seat, fact=args.fact_in(member), text=args.text, keep=args.keep)
    return forget_target.preview(seat, target)


@project_command("cto.forget", Role.OWNER, stepwise=True)
def forget(member: Member, args: Forget) -> Changed:
    """Erase something from memory and from all its copies, for good."""
    fresh_seat(member.project.id)
    if revision := progress.saved().get("revision"):  # an earlier try got as far as deleting the fact
        forgetting.finish(member.project.id)
        return Changed(revision=revision)
    revision = forgetting.forget(
        member.project.id,
        member.user,
        fact=args.fact_in(member),
        text=args.text,
        keep=args.keep,
        erase_messages=args.erase_messages,
    )
    return Changed(revision=revision)


@project_command("cto.importHistory", Role.MEMBER, stepwise=True, people_only=True)
def import_history(member: Member, args: ImportHistory) -> Imported:
    """Make messages or notes from elsewhere searchable. One whose `id` is known is skipped."""
    with imports.importing(member.project.id, member.user, args.label, args.continues) as batch:
        batch.add_messages(args.messages)
        clashing = batch.count_clashes(args.messages)
    skipped = len(args.messages) - batch.added
    return Imported(added=batch.added, skipped=skipped, clashing=clashing, revision=batch.revision)


@project_command("cto.setNotesFile", Role.MEMBER, stepwise=True, people_only=True)
def set_notes_file(member: Member, args: SetNotesFile) -> NotesFileSet:
    """End the import of a notes file. The passages that only its earlier versions had are no longer found."""
    with imports.importing(member.project.id, member.user, args.label, args.continues) as batch:
        version = batch.set_notes_file(args.file, args.passage_ids)
    returned, dropped = (version.returned, version.dropped) if version else (0, 0)
    return NotesFileSet(returned=returned, dropped=dropped, revision=batch.revision)


@project_command("cto.importMemory", Role.MEMBER, stepwise=True, people_only=True)
def import_memory(member: Member, args: ImportMemory) -> Imported:
    """Take in the records of `ade memory export`. What the project has already is skipped."""
    fresh_seat(member.project.id)
    with imports.importing(member.project.id, member.user, args.label, args.continues) as batch:
        portable.take_in(batch, args.records)
    return Imported(added=batch.added, skipped=len(args.records) - batch.added, revision=batch.revision)
