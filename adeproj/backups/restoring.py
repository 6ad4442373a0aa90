"""Restoring a backup into an empty state, in one transaction: migrate to its tables, load, and migrate on."""

import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from adeproj.backups import archive, files, post_restore, rows, schema
from adeproj.core.address import ADDRESS_FILE
from adeproj.core.errors import Refusal
from adeproj.core.system.files import write_atomically
from personalchats.workspaces import SCRATCH

EMPTY_SQLITE_BYTES = 4096


def restore(path: Path, *, key_is_given: bool, keep_access: bool) -> tuple[archive.Manifest, int]:
    """Load a backup. Return its manifest, and how many outward acts were on their way."""
    _refuse_used_state()
    with archive.reading(path) as reader, tempfile.TemporaryDirectory(dir=settings.ADE_HOME) as staging:
        schema.refuse_newer(MigrationLoader(None), reader.manifest.migrations, "This backup")
        if key_is_given and reader.secret_key != settings.SECRET_KEY:
            raise Refusal("ADE_SECRET_KEY is not this backup's key, so its saved secrets would not open. Unset it.")
        settings.SECRET_KEY = reader.secret_key
        # SQLite can change tables within a transaction only if its checks were off before.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _migrate(reader.manifest.migrations)
            _load(reader, Path(staging))
            _migrate(None)
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
            stopped_acts = post_restore.settle(keep_access=keep_access)
            connection.check_constraints()
            if not key_is_given:
                write_atomically(settings.ADE_HOME / "secret-key", reader.secret_key)
            with suppress(FileNotFoundError):
                Path(staging, SCRATCH.parts[0]).rename(settings.ADE_HOME / SCRATCH.parts[0])
    return reader.manifest, stopped_acts


def _refuse_used_state() -> None:
    if connection.introspection.table_names():
        variable = "ADE_HOME to a new folder" if connection.vendor == "sqlite" else "DATABASE_URL to a new one"
        raise Refusal(f"The database is not empty. Set {variable}.")
    # Another database may depend on this folder's secret key.
    has_embedded = connection.vendor != "sqlite" and _size(settings.ADE_HOME / "ade.sqlite3") > EMPTY_SQLITE_BYTES
    if has_embedded or any((settings.ADE_HOME / name).exists() for name in (ADDRESS_FILE, SCRATCH.parts[0])):
        raise Refusal(f"A server has used {settings.ADE_HOME}. Set ADE_HOME to a new folder.")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _migrate(wanted: list[schema.Migration] | None) -> None:
    """Forwards only: to these migrations, or to the newest."""

    def flush_checks(action: str, *_: object) -> None:
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()  # it alters no table whose checks are still deferred

    executor = MigrationExecutor(connection, flush_checks)
    plan = executor.migration_plan(newest := executor.loader.graph.leaf_nodes())
    executor.migrate(newest, [step for step in plan if wanted is None or (step[0].app_label, step[0].name) in wanted])


def _load(reader: archive.Reader, staging: Path) -> None:
    summaries = reader.manifest.tables
    tables = schema.tables_after(MigrationLoader(connection), reader.manifest.migrations)
    if tables.keys() != summaries.keys():
        raise archive.Damaged
    for entry in reader.entries():
        if not entry.name.startswith(archive.ROWS):
            files.extract(reader, entry, staging)
            continue
        name = entry.name.split("/")[1]
        try:
            rows.insert(tables[name], summaries[name].columns, reader.content(entry))
        except (KeyError, ValueError, ValidationError):
            raise archive.Damaged from None
    for name, summary in summaries.items():
        if tables[name]._base_manager.count() != summary.rows:
            raise archive.Damaged
        if summary.last_id:
            rows.continue_ids(tables[name], summary.last_id)
    connection.check_constraints()
