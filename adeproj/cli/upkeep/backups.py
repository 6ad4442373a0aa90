"""`ade backup` and `ade restore`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from django.conf import settings
from django.db import Error as DatabaseError

from adeproj.accounts.models import User
from adeproj.backups import restoring, saving
from adeproj.backups.archive import Manifest, is_backup
from adeproj.cli.common import printable
from adeproj.cli.startup import connect, starting_alone
from adeproj.cli.upkeep import secret_key
from adeproj.cli.upkeep.findings import cause_of
from adeproj.core.errors import Refusal
from adeproj.projects.models import Membership, Project


def back_up(file: Path) -> None:
    if file.resolve().is_relative_to(settings.ADE_HOME):
        raise Refusal(f"A backup belongs outside the state folder, {settings.ADE_HOME}.")
    if file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a plain file.")
    connect()
    with _faults_as(f"{file} was not written"):
        secret_key.check()  # or it would replace the last backup that has the right key
        if file.exists() and file.stat().st_size and not is_backup(file):
            raise Refusal(f"{file} exists and is not a backup, so it was left alone. Choose another name.")
        manifest = saving.save(file, lambda path: click.echo(f"Left out: {printable(str(path))}", err=True))
    click.echo(f"Wrote {_rows(manifest):,} rows to {file}. It holds the secret key and every chat, so keep it private.")
    click.echo("The projects' repositories and lanes are not in it.")


def restore(file: Path, *, keep_access: bool) -> None:
    with starting_alone():
        with _faults_as("Nothing was restored"):
            key_is_given = bool(os.environ.get("ADE_SECRET_KEY"))
            manifest, stopped = restoring.restore(file, key_is_given=key_is_given, keep_access=keep_access)
        click.echo(f"Restored {_rows(manifest):,} rows, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
        if stopped:
            click.echo(f"Outward acts that were on their way, and now read “May have been sent”: {stopped}.")
        for project in Project.objects.all():
            if not Path(project.root).is_dir():
                click.echo(printable(f"Put the repository of {project.name} back at {project.root}."))
        if not keep_access:
            _explain_access()


def _explain_access() -> None:
    click.echo("Every token, device and password has ended, since any may have been revoked after the backup.")
    click.echo("`ade user link` signs the first admin in, and `ade token create` makes a token.")
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    members = Membership.objects.filter(user__is_active=True).exclude(user=admins.first()).order_by("user__username")
    roles = [f"{each} is an admin." for each in admins[1:]]
    roles += [f"{each.user} is {each.role} in {each.project}." for each in members.select_related("user", "project")]
    if roles:
        click.echo("These roles are as they were then. Check them before you run `ade user link NAME`:")
        click.echo(printable("\n".join(roles), lines=True))


def _rows(manifest: Manifest) -> int:
    return sum(table.rows for table in manifest.tables.values())


@contextmanager
def _faults_as(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"{outcome}: {error.strerror or error}.") from None
    except DatabaseError as error:
        raise Refusal(f"{outcome}: {cause_of(error, 'DATABASE_URL')}") from None
