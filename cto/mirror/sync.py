"""Keeping the folder and the database in step. The seat's lock makes one process at a time the holder."""

import logging
import os
import stat
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import OperationalError, connection, transaction
from django.db.models import Q

from adeproj.core.db import locks
from adeproj.core.db.steps import batches, step
from adeproj.core.decoding import decode
from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.core.masking.patterns import mask
from adeproj.core.system.files import write_atomically
from adeproj.core.text import storable
from adeproj.projects.git.ignoring import ignore_servers_folder
from adeproj.projects.models import Project
from adeproj.search import index
from cto import seats
from cto.memory import journal
from cto.memory.facts.merge import without
from cto.memory.search import indexing
from cto.mirror.documents import FIXED, Document, document_named
from cto.models import MirrorFile, Seat

logger = logging.getLogger(__name__)

MISSING = "missing"
LINKED = "linked"
FILES_AT_ONCE, LARGE_BYTES = 10, 128 * 1024
_STATE = ("name", "signature", "stale", "problem")
BLANK = " \t\r\n\N{NO-BREAK SPACE}\ufeff\ufffd"  # the last is how a NUL is read


def folder_of(project: Project) -> Path:
    return Path(project.root, ".ade", "cto")


def fresh_seat(project_id: UUID, *, old_days: bool = True) -> Seat:
    """The seat, with any edit by hand taken in. The old days' files, which are many, can be left to the upkeep."""
    seat = seats.seat_of(project_id)
    if not Path(seat.project.root).is_dir() or not (due := _due(seat, old_days)):
        return seat
    large = [name for name in due if _is_large(seat.project, name)]
    with seats.mirroring_afterwards():
        for names in batches(without(due, large), rows=FILES_AT_ONCE):
            with step() if len(due) > FILES_AT_ONCE else transaction.atomic():
                for name in _still_due(seats.lock_seat(project_id), names):
                    _sync(seats.seat_of(project_id), name)
        for name in large:
            _sync_large(seat, name)
    return seats.seat_of(project_id)


def _is_large(project: Project, name: str) -> bool:
    size = _signature(project, name).rpartition(":")[2]
    document = document_named(name)
    return bool(document and document.adopts_in_steps) and size.isdigit() and int(size) > LARGE_BYTES


def _is_older(signature: str, other: str) -> bool:
    times = [int(parts[1]) for each in (signature, other) if len(parts := each.split(":")) == 3]
    return len(times) == 2 and times[0] < times[1]


def _still_due(seat: Seat, names: list[str]) -> list[str]:
    rows = MirrorFile.objects.filter(seat=seat, name__in=names).values_list(*_STATE)
    return [name for name in _due_among(seat.project, list(rows), names) if name in names]


def _sync_large(seat: Seat, name: str) -> None:
    """Sync a file under a lock of its own, and in no transaction, since that takes as long as the file is large."""
    with locks.exclusive(f"mirror:{seat.pk}", wait=False) as is_mine:
        if is_mine and _still_due(seat, [name]):
            seat = seats.seat_of(seat.pk)
            with index.in_bulk(indexing.scope_of(seat.pk)):
                _sync(seat, name)
            if seats.changes_of(seat.pk) != seat.changes:  # perhaps after it was rendered
                MirrorFile.objects.filter(seat=seat, name=name).update(stale=True)


def _savepoint() -> AbstractContextManager[object]:
    """So that a failed query does not take the caller's transaction with it."""
    return transaction.atomic() if connection.in_atomic_block else nullcontext()


def projects_out_of_step() -> list[UUID]:
    """In two queries however many there are, since this is asked every few seconds."""
    rows = defaultdict(list)
    for project_id, *state in MirrorFile.objects.values_list("seat", *_STATE):
        rows[project_id].append(state)
    projects = Project.objects.filter(seat__isnull=False, memberships__isnull=False).distinct()
    return [each.pk for each in projects if _due_among(each, rows[each.pk], _days_on_disk(each))]


def on_seat_changed(project_id: UUID, **signal: object) -> None:
    fresh_seat(project_id, old_days=False)


def _due(seat: Seat, old_days: bool) -> list[str]:
    """The files that changed on either side. One with a problem waits for its next edit."""
    rows = MirrorFile.objects.filter(seat=seat).values_list(*_STATE)
    if old_days:
        return _due_among(seat.project, list(rows), _days_on_disk(seat.project))
    recent = [seats.daily_file(journal.today(seat) - timedelta(days=back)) for back in (1, 0)]
    on_disk = [name for name in recent if _signature(seat.project, name) != MISSING]
    return _due_among(seat.project, list(rows.filter(Q(name__in=[*FIXED, *recent]) | Q(stale=True))), on_disk)


def _days_on_disk(project: Project) -> list[str]:
    return sorted(f"daily/{path.name}" for path in (folder_of(project) / "daily").glob("*.md"))


def _due_among(project: Project, rows: list[Any], on_disk: list[str]) -> list[str]:
    settled = {name: signature for name, signature, stale, problem in rows if problem or not stale}
    names = dict.fromkeys([*FIXED, *(row[0] for row in rows), *filter(document_named, on_disk)])
    return [name for name in names if settled.get(name) != _signature(project, name)]


def _signature(project: Project, name: str) -> str:
    path = project.root
    try:
        for part in (".ade", "cto", *name.split("/")):
            status = os.lstat(path := f"{path}/{part}")
            # A repository can carry a link, which would have us read or replace a file elsewhere.
            if stat.S_ISLNK(status.st_mode):
                return LINKED
    except OSError:
        return MISSING
    return f"{status.st_ino}:{status.st_mtime_ns}:{status.st_size}"


def _sync(seat: Seat, name: str) -> None:
    document = document_named(name)
    assert document is not None
    copy = MirrorFile.objects.get_or_create(seat=seat, name=name)[0]
    seen = _signature(seat.project, name)
    if name == ".gitignore" and seen == MISSING:  # whatever took it has taken that of the lanes too
        ignore_servers_folder(Path(seat.project.root))
    try:
        if seen == LINKED:
            raise InvalidArgument("it is behind a symbolic link, which is not followed.")
        _exchange(seat, document, copy, seen)
        copy.problem = ""
    except Refusal as refusal:
        copy.problem, copy.signature = storable(str(refusal)), seen
    except OSError as error:
        copy.problem, copy.signature = f"{error.strerror}.", ""  # tried again, since the cause may pass by itself
    except OperationalError:
        raise  # the database is at fault, not the file
    except Exception:
        logger.exception("%s of project %s could not be synced", name, seat.pk)
        copy.problem, copy.signature = "it could not be synced. Undo the last edit, or delete the file.", seen
    if MirrorFile.objects.filter(pk=copy.pk).exclude(problem=copy.problem).exists():
        seats.tell_pages(seat)
        if copy.problem:
            logger.warning("%s of project %s has a problem, which its page shows", name, seat.pk)
    copy.save(update_fields=("content", "last_edit", "signature", "stale", "problem"))


def _exchange(seat: Seat, document: Document, copy: MirrorFile, seen: str) -> None:
    path = folder_of(seat.project) / copy.name
    if seen != MISSING and not path.is_file():  # reading a pipe would wait for ever
        raise InvalidArgument("it is not a plain file.")
    data = b"" if seen == MISSING else path.read_bytes()
    on_disk = storable(decode(data, "it")) if data.strip(b"\0 \t\r\n") else ""
    blank = not on_disk.strip(BLANK).strip()  # it counts as missing, since that is what a crashed editor leaves
    if document.adopt and not blank and on_disk != copy.content:
        edited = mask(on_disk) if copy.name.endswith(".md") else on_disk
        base = copy.last_edit if document.same_origin(copy.last_edit, edited) else copy.content
        adopt = document.adopt_older if document.adopt_older and _is_older(seen, copy.signature) else document.adopt
        with _savepoint():
            adopt(seat, base, edited)
        copy.content = edited
        # Only where it can serve as a base, since an old copy may hold what was forgotten.
        copy.last_edit = mask(edited) if document.same_origin(edited, edited) else ""
    with _savepoint():
        seat = seats.seat_of(seat.pk)
        text = on_disk if not blank and document.may_stay(seat, on_disk) else document.render(seat)
    if text != on_disk or seen == MISSING:
        if _signature(seat.project, copy.name) != seen:
            return  # edited again just now, so it stays due
        folder_of(seat.project).mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(path, text)
        seen = _signature(seat.project, copy.name)
    copy.content, copy.signature, copy.stale = text, seen, False
