"""`ade memory` and `ade reindex`. They work with or without a running server."""

import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

import click

from adeproj.accounts.models import User
from adeproj.cli.calls import call
from adeproj.cli.coding_agents.sessions import import_sessions
from adeproj.cli.common import printable
from adeproj.cli.startup import migrated
from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.core.wire import Json, Wire
from adeproj.projects.access import Member
from adeproj.projects.models import Project
from adeproj.projects.services import find_project
from cto.memory.search.reindex import reindex
from cto.memory.transfer import import_files, portable
from cto.memory.transfer.sessions.checkouts import Checkouts
from cto.mirror.sync import fresh_seat
from personalchats import search as personal

BATCH_ITEMS, BATCH_CHARACTERS = 5000, 4_000_000


def import_into(member: Member, files: Sequence[Path]) -> None:
    added_notes = False
    for path, contents in import_files.read_all(files, member.user.username):
        name = printable(storable(path.name or path.resolve().name))[:200]
        batches = [
            *(("cto.importMemory", "records", batch) for batch in _batches(contents.records)),
            *(("cto.importHistory", "messages", batch) for batch in _batches(contents.messages)),
        ]
        added, clashing, revision, total = 0, 0, None, len(contents.records) + len(contents.messages)
        with click.progressbar(length=total, label=name, file=sys.stderr) as progress:
            for action, argument, batch in batches:
                result = call(member, action, {argument: batch, "label": name, "continues": revision})
                added, clashing, revision = added + result["added"], clashing + result["clashing"], result["revision"]
                progress.update(len(batch))
        dropped = ""
        if contents.is_notes:
            version = {"file": _name_in(member.project, path), "passageIds": [each.id for each in contents.messages]}
            result = call(member, "cto.setNotesFile", version | {"label": name, "continues": revision})
            added, revision = added + result["returned"], result["revision"]
            dropped = f", and {result['dropped']:,} dropped that the file no longer has" if result["dropped"] else ""
        undo = " Settings → Memory can undo this." if revision else ""
        click.echo(f"{name}: {added:,} added to the memory of {member.project.name}{dropped}.{undo}")
        for remark in contents.remarks:
            click.echo(f"  {printable(remark)}")
        added_notes |= contents.is_notes and added > 0
        if clashing and contents.has_own_ids:
            click.echo(f"  {clashing:,} were imported before in other words, which memory keeps.")
        elif clashing:
            advice = "Give them ids of their own, or leave `id` out."
            raise Refusal(f"{name}: {clashing:,} were not added, as their ids stand for other texts. {advice}")
    if added_notes:
        click.echo("Notes are searched and recalled. They don't become facts, which are always in the prompt.")


def import_own_sessions(member: Member, *, ask: bool) -> None:
    checkouts = Checkouts.around(Path(member.project.root))
    import_sessions(checkouts, partial(call, member), member.user.username, member.project.name, ask=ask)


def export_from(member: Member, output: TextIO) -> None:
    for record in portable.export(fresh_seat(member.project.id)):
        output.write(json.dumps(record.dump(), ensure_ascii=False) + "\n")
    click.echo(f"Exported the memory of {member.project.name}.", err=True)


def rebuild_indexes(folder: Path | None) -> None:
    with migrated():
        projects = [find_project(folder)] if folder else list(Project.objects.all())
    for project in projects:
        click.echo(f"{project.name}: {reindex(project.id):,} passages")
    for user in () if folder else User.objects.filter(chats__isnull=False).distinct():
        personal.reindex(user)
        click.echo(f"{user}: personal chats")


def _name_in(project: Project, path: Path) -> str:
    """Two folders may each have a CLAUDE.md. Within the project, the name outlasts a move of the checkout."""
    path, root = path.resolve(), Path(project.root).resolve()
    name: str = storable(str(path.relative_to(root) if path.is_relative_to(root) else path))
    return name


def _batches(items: Sequence[Wire]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    room = BATCH_CHARACTERS
    for item in items:
        batch.append(item.dump())
        room -= len(batch[-1].get("text", ""))
        if len(batch) == BATCH_ITEMS or room < 0:
            yield batch
            batch, room = [], BATCH_CHARACTERS
    if batch:
        yield batch
