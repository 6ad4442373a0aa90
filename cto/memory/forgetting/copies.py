"""Forgetting, in the copies of the database that were made before migrations.

Each has the tables of an older release, which has to be able to open it. So it is changed in plain SQL, and only in the
columns that it has.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import JSONField, Model, UUIDField

from adeproj.chat.attachments import documents
from adeproj.chat.attachments.store import key_of
from adeproj.chat.models import Attachment, Event, PendingInput, Session, Terminal, ToolOutput, Turn
from adeproj.chat.sessions import erasure
from adeproj.chat.sessions.erasure import Erasure
from adeproj.core.errors import Conflict
from adeproj.core.wire import Json
from adeproj.home import BEFORE_MIGRATION
from adeproj.search.text.erasing import Eraser
from cto.memory import sources
from cto.memory.compaction.thread_state import SUMMARY
from cto.memory.decisions.lines import unmarked
from cto.memory.forgetting.target import Forgetting
from cto.memory.search import indexing
from cto.models import MirrorFile
from cto.seats import THREAD_STATE_FILE

OF_SEAT, OF_CHAT, OF_TURN = "seat__project", "session__project", "turn__session__project"


def paths() -> list[Path]:
    return sorted(Path(settings.ADE_HOME, BEFORE_MIGRATION).glob("*.sqlite3"))


def check_writable() -> None:
    for path in paths():
        try:
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                database.executescript("BEGIN IMMEDIATE; SELECT count(*) FROM sqlite_master; ROLLBACK")
        except sqlite3.Error as error:
            raise _unreachable(path, error) from None


def erase(job: Forgetting) -> None:
    """Erase the words from each copy, in one transaction for each."""
    for path in paths():
        try:
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                database.executescript("PRAGMA secure_delete=ON; BEGIN IMMEDIATE")
                copy = Copy(database, job.seat.pk)
                for source in sources.all_sources():
                    source.erase_in_copy(copy, job)
                columns = ("name", "content", "last_edit", "problem")
                copy.rewrite(MirrorFile, OF_SEAT, columns, partial(_scrubbed_file, job.quoted))
                copy.erase_receipts(job.quoted)
                copy.drop_index()
                database.commit()
                database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error as error:
            raise _unreachable(path, error) from None


def _unreachable(path: Path, error: sqlite3.Error) -> Conflict:
    return Conflict(f"{path} could keep it, and can't be changed ({error}). Mend or delete that copy, and try again.")


class Copy:
    """One project's rows in one copy."""

    def __init__(self, database: sqlite3.Connection, project_id: UUID) -> None:
        self.database = database
        self.project_id = project_id

    def rows(self, model: type[Model], path: str, names: Sequence[str], order: str = "rowid") -> Iterator[Json]:
        """Yield the rows with their `rowid`, and with those of the named fields that the copy has."""
        table = model._meta.db_table
        fields = {name: _field(model, name) for name in names if _field(model, name).column in self._columns(table)}
        if not fields or not (belongs := self._condition(model, path.split("__"))):
            return
        keys = self.database.execute(
            f"SELECT rowid FROM {table} WHERE {belongs} ORDER BY {order}", [self.project_id.hex]
        )
        columns = ", ".join(f'"{field.column}"' for field in fields.values())
        for (key,) in keys.fetchall():
            stored = self.database.execute(f"SELECT {columns} FROM {table} WHERE rowid = ?", [key]).fetchone()
            yield {"rowid": key} | dict(zip(fields, map(_loaded, fields.values(), stored), strict=True))

    def update(self, model: type[Model], key: int, values: Json) -> None:
        for name, value in values.items():
            field = _field(model, name)
            stored = json.dumps(value) if isinstance(field, JSONField) and value is not None else value
            self.database.execute(
                f'UPDATE {model._meta.db_table} SET "{field.column}" = ? WHERE rowid = ?', [stored, key]
            )

    def rewrite(self, model: type[Model], path: str, names: Sequence[str], rewrite: Callable[[Json], Json]) -> None:
        for row in self.rows(model, path, names):
            changes = {name: value for name, value in rewrite(row).items() if name in row and value != row[name]}
            self.update(model, row["rowid"], changes)

    def scrub(self, model: type[Model], path: str, names: Sequence[str], words: Eraser) -> None:
        self.rewrite(model, path, names, words.scrubbed)

    def delete(self, model: type[Model], path: str, names: Sequence[str], is_gone: Callable[[Json], bool]) -> None:
        for row in self.rows(model, path, names):
            if is_gone(row):
                self.database.execute(f"DELETE FROM {model._meta.db_table} WHERE rowid = ?", [row["rowid"]])

    def erase_receipts(self, words: Eraser) -> None:
        if "project_id" in self._columns("commands_receipt"):
            query = (
                "SELECT rowid, body FROM commands_receipt WHERE replace(project_id, '-', '') LIKE ? AND body LIKE '{%'"
            )
            for key, body in self.database.execute(query, [f"%{self.project_id.hex}%"]).fetchall():
                left = json.dumps(words.scrubbed(json.loads(body)))
                self.database.execute("UPDATE commands_receipt SET body = ? WHERE rowid = ?", [left, key])

    def drop_index(self) -> None:
        """Whichever release opens the copy builds it again. One that was being built or dropped goes too."""
        if self._columns("search_index"):
            indexes = "SELECT id FROM search_index WHERE scope = ? OR scope LIKE 'next:%' OR scope LIKE 'retired:%'"
            scope = [indexing.scope_of(self.project_id)]
            for table in filter(self._columns, ("search_passage", "search_page", "search_postings", "search_backlog")):
                self.database.execute(f"DELETE FROM {table} WHERE index_id IN ({indexes})", scope)
            emptied = "format = 0, size = 0, kinds = '[]', authors = '[]'"
            self.database.execute(f"UPDATE search_index SET {emptied} WHERE id IN ({indexes})", scope)

    def _columns(self, table: str) -> set[str]:
        return {name for (name,) in self.database.execute("SELECT name FROM pragma_table_info(?)", [table])}

    def _condition(self, model: type[Model], path: list[str]) -> str | None:
        link = _field(model, path[0])
        if link.column not in self._columns(model._meta.db_table):
            return None
        if len(path) == 1:
            return f"{link.column} = ?"
        parent = link.related_model._meta
        inner = self._condition(link.related_model, path[1:])
        return inner and f"{link.column} IN (SELECT {parent.pk.column} FROM {parent.db_table} WHERE {inner})"


def _field(model: type[Model], name: str) -> Any:
    return model._meta.get_field(name)


def _loaded(field: Any, value: Any) -> Any:
    if isinstance(value, str) and isinstance(field, JSONField):
        return json.loads(value)
    return UUID(value) if value and isinstance(getattr(field, "target_field", field), UUIDField) else value


def erase_chats(copy: Copy, what: Erasure) -> None:
    turns = copy.rows(Turn, OF_CHAT, ("id", "attachments"))
    files = {
        key_of(each["path"]) for row in turns if row["id"] in what.whole_turns for each in row.get("attachments", [])
    }
    copy.delete(Attachment, "project", ["id"], lambda row: row["id"] in files)
    copy.rewrite(Attachment, "project", ("text", "original"), lambda row: _without_document(row, what.words))
    copy.rewrite(Turn, OF_CHAT, ("id", *erasure.TURN_COLUMNS), lambda row: erasure.scrubbed_turn(_NO_FILES | row, what))
    cards = ("turn_id", *erasure.CARD_COLUMNS)
    copy.rewrite(PendingInput, OF_TURN, cards, lambda row: erasure.scrubbed_card(_NO_CARD | row, what))
    calls = (row for row in copy.rows(Event, OF_CHAT, ("turn_id", "type", "body")) if row["type"] == "tool_call")
    dropped = {*what.whole_turns, *(row["turn_id"] for row in calls if row["body"].get("tool") in what.quoting_tools)}
    copy.delete(ToolOutput, OF_TURN, ["turn_id"], lambda row: row["turn_id"] in dropped)
    copy.scrub(ToolOutput, OF_TURN, ["text"], what.words)
    rows = copy.rows(Event, OF_CHAT, ("turn_id", "type", "item_id", "body"), "turn_id, type, item_id, sequence")
    events = (Event(pk=row.pop("rowid"), **row) for row in rows if what.from_sight or row["type"] in erasure.COPIES)
    for item in erasure.changed_events(events, what):
        for event in item:
            copy.update(Event, event.pk, {"body": event.body})
    screens = ("screen", "scrollback")
    copy.delete(Terminal, OF_CHAT, screens, lambda row: erasure.is_shown(what.words, row["screen"], row["scrollback"]))
    copy.rewrite(Session, "project", ["resume_token"], lambda row: {"resume_token": ""})


def _without_document(row: Json, words: Eraser) -> Json:
    is_document = row.get("original") and row["text"]
    return {"original": b""} if is_document and documents.holds(row["original"], row["text"], words.finds) else {}


_NO_FILES: Json = {"attachments": []}
_NO_CARD: Json = {"scope": "", "card": {}, "answer": {}}


def _scrubbed_file(quoted: Eraser, file: Json) -> Json:
    content = file["content"].partition(SUMMARY)[0] if file["name"] == THREAD_STATE_FILE else file["content"]
    return {"content": quoted.scrubbed(unmarked(content)), "last_edit": "", "problem": quoted.scrubbed(file["problem"])}
