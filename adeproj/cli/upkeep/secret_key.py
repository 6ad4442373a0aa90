"""Noticing that the secret key is not the database's, and `ade reset-key` for when that one is lost."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import click
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model

from adeproj import home
from adeproj.accounts import devices, vault
from adeproj.accounts.models import Device, Secret
from adeproj.accounts.program import ade_command
from adeproj.chat.models import Session
from adeproj.commands.models import Receipt
from adeproj.commands.registry import COMMANDS
from adeproj.environments.models import Provisions
from adeproj.projects.models import GitHubToken
from adeproj.walls import audit
from adeproj.walls.models import Policy
from linear.models import Credential, Setup, SignIn
from sync.push import vapid
from sync.push.models import Subscription
from sync.telegram.models import Bot

WITNESS = "secret-key-witness"
"""The name of a saved secret that is only there to be opened."""


@dataclass(frozen=True)
class Place:
    """Where encrypted values are kept."""

    label: str
    model: type[Model]
    columns: tuple[str, ...]
    emptied: dict[str, str] = field(default_factory=dict)
    """What a reset writes into such a row. Without it, the row is deleted."""


PLACES = (
    Place("Keys of models and of push", Secret, ("ciphertext",)),
    Place("GitHub tokens", GitHubToken, ("sealed",)),
    Place("Webhooks", Policy, ("sealed_webhook",), {"sealed_webhook": "", "webhook_label": ""}),
    Place("Projects' secrets", Provisions, ("sealed_secrets",)),
    Place("Chats' MCP servers", Session, ("sealed_mcp_servers",), {"sealed_mcp_servers": ""}),
    Place("Telegram bots", Bot, ("sealed_token",)),
    Place("Linear connections", Credential, ("sealed_token", "sealed_refresh_token", "sealed_client_secret")),
    Place("Linear client secrets", Setup, ("sealed_client_secret",), {"sealed_client_secret": ""}),
    Place("Linear sign-ins", SignIn, ("sealed_verifier", "sealed_client_secret")),
)


def check() -> None:
    """Refuse a key that does not open what the database holds. It changes nothing there, and needs no migration."""
    tables = connection.introspection.table_names()
    witness = Secret.objects.filter(name=WITNESS).first() if Secret._meta.db_table in tables else None
    if vault.opens(witness.ciphertext) if witness else not any(_closed_rows()):
        return
    cause = _cause()
    from_backup = f"(umask 077; tar -xOf BACKUP secret-key > {shlex.quote(str(settings.ADE_HOME / home.KEY_FILE))})"
    _remove_new_key()
    raise vault.SealedElsewhere(
        f"{cause} Put the old key back, in {settings.ADE_HOME / home.KEY_FILE} or in ADE_SECRET_KEY. Every backup "
        f"has it: `{from_backup}`. If it is gone for good, stop the server and run "
        f"`{ade_command()} reset-key`, which deletes the saved tokens and secrets, and keeps all else."
    )


def record() -> None:
    """Tie the database to the key that has passed `check`."""
    Secret.objects.get_or_create(name=WITNESS, defaults={"ciphertext": vault.seal(WITNESS)})


def reset(*, ask: bool) -> None:
    closed = list(_closed_rows())
    if not closed:
        click.echo("The secret key opens all that is saved, so nothing was changed.")
        return
    witness = Secret.objects.filter(name=WITNESS).values_list("pk", flat=True).first()
    counts = Counter(place.label for place, key in closed if (place.model, key) != (Secret, witness))
    click.echo("This signs every browser out, and deletes what only the old key opens:")
    click.echo("\n".join(f"  {label}: {count}" for label, count in counts.items()) or "  Nothing.")
    try:
        if ask:
            click.confirm("Go on?", abort=True)
    except click.Abort:
        _remove_new_key()
        raise
    _drop(closed)
    click.echo(f"Done. `{ade_command()} user link` signs you in. Save the tokens and secrets again under Settings.")


@transaction.atomic
def _drop(closed: list[tuple[Place, Any]]) -> None:
    for place, key in closed:
        row = place.model._base_manager.filter(pk=key)
        if place.model is Provisions:
            secrets = Provisions.objects.get(pk=key).sealed_secrets
            row.update(sealed_secrets={name: sealed for name, sealed in secrets.items() if vault.opens(sealed)})
        elif place.emptied:
            row.update(**place.emptied)
        else:
            row.delete()
    if not Secret.objects.filter(name=vapid.NAME).exists():  # browsers subscribed to that key
        Subscription.objects.all().delete()
    Receipt.objects.filter(action__in=[name for name, command in COMMANDS.items() if command.secret]).delete()
    devices.revoke(Device.objects.exclude(session_key=None))
    record()
    audit.record(None, audit.SERVER, kind="setting", rule="secret-key", outcome="reset", payload_hash=audit.digest(""))


def _closed_rows() -> Iterator[tuple[Place, Any]]:
    """Yield the place and the primary key of each row with a value that this key does not open."""
    tables = connection.introspection.table_names()
    for place in PLACES:
        if place.model._meta.db_table not in tables:
            continue
        for key, *cells in place.model._base_manager.order_by().values_list("pk", *place.columns):
            values = (value for cell in cells for value in (cell.values() if isinstance(cell, dict) else [cell]))
            if not all(map(vault.opens, filter(None, values))):
                yield place, key


def _cause() -> str:
    if settings.ADE_HOME / home.KEY_FILE in home.keys_made:
        return "The secret key is missing, and this database was used with one."
    source = "ADE_SECRET_KEY" if os.environ.get("ADE_SECRET_KEY") else settings.ADE_HOME / home.KEY_FILE
    return f"The secret key in {source} is not the one that this database was used with."


def _remove_new_key() -> None:
    """The settings have made one, which would pass for the lost one."""
    if (path := settings.ADE_HOME / home.KEY_FILE) in home.keys_made:
        path.unlink(missing_ok=True)
