"""Taking out of an old state whatever may have been revoked or used up since.

Nothing in a backup tells what was, so all of it goes. This is plain SQL, since it also runs on the copy of a database
that has not been migrated yet.
"""

import os
import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import Any

from adeproj.core.errors import Refusal

ON_ITS_WAY = "It was on its way when the backup was made, from which this server was restored."
HELD_AT_THE_TIME = "At least not before the backup from which this server was restored. Check whether it left later."
# Rows that refer to others come before those.
_USED_ONCE = (
    *("accounts_signinlink", "accounts_pairingcode", "projects_invitation", "linear_signin"),
    *("telegram_linkcode", "telegram_update", "telegram_outgoing", "previews_grant"),
)
_ACCESS = (
    *("push_delivery", "push_subscription", "accounts_device", "django_session", "walls_shellconsent"),
    *("telegram_awaited", "telegram_card", "telegram_link"),
)
_YESES = {
    "walls_yes": "SET spent_at = expires_at WHERE spent_at IS NULL",
    "chat_pendinginput": "SET taken = TRUE WHERE kind = 'approval' AND status = 'accepted'",
    "push_delivery": "SET due_at = NULL",
}


def spend_what_works_once(cursor: Any, tables: Collection[str]) -> None:
    for table in _USED_ONCE:
        if table in tables:
            cursor.execute(f"DELETE FROM {table}")
    for table, change in _YESES.items():
        if table in tables:
            cursor.execute(f"UPDATE {table} {change}")


def revoke_access(cursor: Any, tables: Collection[str]) -> None:
    """End every credential. Roles stay, and are of no use to anyone until an admin gives them a new way in."""
    for table in _ACCESS:
        if table in tables:
            cursor.execute(f"DELETE FROM {table}")
    cursor.execute("UPDATE accounts_user SET password = '!'")  # Django's mark of an unusable one


def disarm_copies(folder: Path) -> None:
    """Disarm the databases in `before-migration`. They are put back by hand, for a version that would not do it."""
    for path in folder.glob("ade-*.sqlite3"):
        written = path.stat()
        try:
            _disarm_copy(path)
        except (OSError, sqlite3.Error) as error:
            raise Refusal(f"The tokens in the copy {path} can't be revoked: {error}. Mend or delete it.") from None
        os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))  # the oldest is told by this


def _disarm_copy(path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not {"projects_membership", "walls_draft"} <= tables:
            return
        cursor = database.cursor()
        spend_what_works_once(cursor, tables)
        change = "UPDATE walls_draft SET status = ?, problem = ? WHERE status = ?"
        cursor.executemany(change, [("maybe_sent", ON_ITS_WAY, status) for status in ("approved", "sending")])
        cursor.execute(change, ("held", HELD_AT_THE_TIME, "held"))
        revoke_access(cursor, tables)
