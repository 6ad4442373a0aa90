"""The copy that is made of an embedded database before it is migrated."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from adeproj.backups.archive import replacing
from adeproj.backups.schema import applied_migrations
from adeproj.core.errors import Refusal
from adeproj.home import BEFORE_MIGRATION

KEPT = 3


def keep_before_migrating() -> Path | None:
    if connection.vendor != "sqlite" or not (applied := applied_migrations()):
        return None
    folder: Path = settings.ADE_HOME / BEFORE_MIGRATION
    # Named by its state, so that a migration that fails at every start does not push the good copies out.
    path = folder / f"ade-{len(applied):04}.sqlite3"
    try:
        folder.mkdir(0o700, exist_ok=True)
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
    except (OSError, sqlite3.Error) as error:
        raise Refusal(f"The database was not migrated, since it can't be copied to {folder} first: {error}.") from None
    for old in sorted(folder.glob("ade-*.sqlite3"), key=lambda each: each.stat().st_mtime_ns)[:-KEPT]:
        old.unlink()
    return path
