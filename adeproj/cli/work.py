"""`ade actions` and `ade chat`."""

import json
from pathlib import Path
from typing import Any

import click

from adeproj.cli import forwarding
from adeproj.cli.common import AS_USER, IN_PROJECT, printable

CHAT = click.argument("session", metavar="CHAT")
MOST_LISTED = 500


@click.group()
def actions() -> None:
    """The server's commands."""


@actions.command("list")
@click.argument("prefix", default="")
@click.option("--text", is_flag=True, help="As the CTO reads it, and not as JSON.")
def list_actions(prefix: str, text: bool) -> None:
    """Print those that the CTO may run."""
    click.echo(forwarding.run("list_actions", prefix=prefix, as_text=text))


@actions.command("run")
@click.argument("action")
@click.argument("args", default="{}")
@IN_PROJECT
@AS_USER
def run_action(action: str, args: str, project: Path, name: str | None) -> None:
    """Run any command with ARGS, a JSON object, and print its result."""
    try:
        parsed = json.loads(args)
    except ValueError as error:
        raise click.BadParameter(f"It is not JSON: {error}", param_hint="ARGS") from None
    click.echo(json.dumps(forwarding.call(project, name, action, parsed), indent=2))


@click.group()
def chat() -> None:
    """A project's chats or, with --personal, your own. CHAT is a chat's id, the start of that, or its title."""


def print_roster(project: Path, name: str | None, args: dict[str, Any], *, as_text: bool) -> None:
    rows = forwarding.call(project, name, "work.list", {"limit": MOST_LISTED} | args)["chats"]
    if not as_text:
        click.echo(json.dumps({"chats": rows}, indent=2))
        return
    for row in rows:
        stage = row["delegation"]["stage"] if row["delegation"] else ""
        click.echo(f"{row['sessionId'][:8]}  {row['lifecycle']['phase']:9}  {stage:12}  {printable(row['title'])}")
    if not rows:
        click.echo("There are no chats yet, beside the CTO's thread.", err=True)


@chat.command()
@CHAT
@IN_PROJECT
@AS_USER
def status(**chat: Any) -> None:
    """Print a chat's phase, and whether it is settled or snoozed."""
    _on_chat("chat.getLifecycle", {}, **chat)


@chat.command()
@click.argument("note")
@click.option("--chat", "session", metavar="CHAT", help="[default: the CTO's thread]")
@IN_PROJECT
@AS_USER
def ask(note: str, **chat: Any) -> None:
    """Raise a chat's hand, until a person writes to it."""
    _on_chat("chat.requestAttention", {"note": note}, **chat)


@chat.command()
@CHAT
@click.option("--outcome", default="", help="What came of it.")
@IN_PROJECT
@AS_USER
def settle(outcome: str, **chat: Any) -> None:
    """Declare a chat done."""
    _on_chat("chat.settle", {"outcome": outcome}, **chat)


@chat.command()
@CHAT
@IN_PROJECT
@AS_USER
def unsettle(**chat: Any) -> None:
    """Make a settled chat active again."""
    _on_chat("chat.unsettle", {}, **chat)


@chat.command()
@CHAT
@click.argument("state", type=click.Choice(["settled", "active", "clear"]))
@IN_PROJECT
@AS_USER
def override(state: str, **chat: Any) -> None:
    """Pin a chat as settled or active, or clear the pin."""
    _on_chat("chat.setSettleOverride", {"override": state}, **chat)


@chat.command()
@CHAT
@click.option("--minutes", default=60, show_default=True)
@click.option("--until", metavar="TIME", help="Instead, such as 2030-01-07T09:00+01:00.")
@IN_PROJECT
@AS_USER
def snooze(minutes: int, until: str | None, **chat: Any) -> None:
    """Hide a chat for a time."""
    _on_chat("chat.snooze", {"untilIso": until} if until else {"durationMinutes": minutes}, **chat)


@chat.command()
@CHAT
@click.option("--reason", default="manual", help="Or timer, needs_you, error or turn_complete.")
@IN_PROJECT
@AS_USER
def wake(reason: str, **chat: Any) -> None:
    """End a chat's snooze."""
    _on_chat("chat.wake", {"reason": reason}, **chat)


def chat_named(wanted: str, chats: list[dict[str, Any]], *, personal: bool = False) -> str:
    found = [
        each["sessionId"]
        for each in chats
        if wanted and (each["sessionId"].startswith(wanted) or each["title"] == wanted)
    ]
    if len(found) != 1:
        listing = "ade chat list --personal" if personal else "ade chat list"
        raise click.ClickException(f"{len(found) or 'No'} chats match {wanted!r}. See `{listing}`.")
    return str(found[0])


def _on_chat(action: str, args: dict[str, object], session: str | None, project: Path, name: str | None) -> None:
    chats = forwarding.call(project, name, "chat.list", {"includeIdentity": True})["sessions"]
    thread = [each["sessionId"] for each in chats if each["identityKey"] == "cto"]
    if not (session or thread):
        raise click.ClickException("The CTO's thread has not begun. Name a chat with --chat.")
    found = chat_named(session, chats) if session else thread[0]
    for field, value in forwarding.call(project, name, action, args | {"sessionId": found}).items():
        if value:
            click.echo(f"{field}: {printable(value)}")
