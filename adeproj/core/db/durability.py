"""Making one commit survive a power cut. Ordinary commits don't wait for the disk."""

import fcntl
import os
from contextlib import suppress

from django.db import connection, transaction

_WAIT_FOR_THE_DISK = (
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)


def make_durable() -> None:
    """Have the open transaction reach the disk before its block ends. Call it for what must happen at most once."""
    assert connection.in_atomic_block
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_WAIT_FOR_THE_DISK)
    else:
        transaction.on_commit(_sync_log)


def _sync_log() -> None:
    """Do what `synchronous=FULL` adds to a commit, since SQLite can't change that setting within a transaction.

    SQLite holds no lock on this file, so closing it releases none. Without a log, a checkpoint has synced the commit.
    """
    with suppress(FileNotFoundError), open(f"{connection.settings_dict['NAME']}-wal", "rb") as log:  # noqa: PTH123
        os.fsync(log)
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # on macOS, fsync leaves it in the drive's cache
            fcntl.fcntl(log, full_sync)
