"""Getting the state ready."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from adeproj.accounts.program import ade_command
from adeproj.backups import copies, disarming, schema
from adeproj.cli.upkeep import secret_key
from adeproj.cli.upkeep.findings import cause_of
from adeproj.core.errors import Refusal

MIGRATION_LOCK = 0xADE
CONNECT_SECONDS = 10
_only_server = FileLock(settings.ADE_HOME / "embedded.lock", mode=0o600)


@contextmanager
def migrated(*, check_key: bool = True) -> Iterator[None]:
    """Bring the database up to date. Other starting processes wait until the block ends."""
    with starting_alone():
        if check_key:
            secret_key.check()
        if migrations_pending():
            if copy := copies.keep_before_migrating():
                disarming.disarm_copies(copy.parent)
                click.echo(f"Migrating the database. A copy of it is in {copy}.", err=True)
            call_command("migrate", verbosity=0, skip_checks=True)
        if check_key:
            secret_key.record()
        yield


@contextmanager
def starting_alone() -> Iterator[None]:
    connect()
    with FileLock(settings.ADE_HOME / "startup.lock", mode=0o600), _lock_across_hosts():
        yield
    connection.close()


def become_only_server() -> None:
    try:
        _only_server.acquire(timeout=2)
    except Timeout:
        raise Refusal(
            f"A server is already running on {settings.ADE_HOME}. `{ade_command()} user link` prints a link "
            "to it, and its project menu adds another project. For a second server, set ADE_HOME."
        ) from None


def await_migrations() -> None:
    connect()
    if migrations_pending():
        click.echo("Waiting for `ade serve` to migrate the database.", err=True)
        while migrations_pending():
            time.sleep(0.5)
    with starting_alone():  # the server that migrates records its key before it lets go
        secret_key.check()


def connect() -> None:
    limit = {"connect_timeout": CONNECT_SECONDS} if connection.vendor == "postgresql" else {}
    try:
        # Past the pool, which would hide the cause behind its own timeout.
        connection.Database.connect(**limit | connection.get_connection_params()).close()  # type: ignore[attr-defined]
    except connection.Database.Error as error:  # type: ignore[attr-defined]
        raise Refusal(f"The database can't be opened: {cause_of(error, 'DATABASE_URL')}") from None


def migrations_pending() -> bool:
    """Refuses a database that a later version has migrated."""
    executor = MigrationExecutor(connection)
    schema.refuse_newer(executor.loader, executor.loader.applied_migrations, "The database")
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def _lock_across_hosts() -> Iterator[None]:
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
