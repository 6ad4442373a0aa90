"""`ade chat list|create|read|send|actions`, and `ade cto`."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from adeproj.cli import remote, work
from adeproj.cli.common import AS_USER, FILE, FOLDER, IN_PROJECT, printable
from adeproj.cli.work import CHAT, chat
from adeproj.client import Chat, Connection
from adeproj.client.connection import Json

PLAIN = click.option("--text", "as_text", is_flag=True, help="Print plain text, and not JSON.")
WAIT = click.option("--wait", is_flag=True, help="Print the answer as it comes.")


def _parsed_arguments(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Json:
    try:
        return {name: json.loads(value) for name, _, value in (each.partition("=") for each in given)}
    except ValueError as error:
        raise click.BadParameter(f"Give NAME=JSON, such as title='\"Trip\"'. ({error})") from None


def scoped(command: Callable[..., None]) -> Callable[..., None]:
    more = {"multiple": True, "metavar": "NAME=JSON", "callback": _parsed_arguments}
    for option in (
        click.option("--arg-json", "args", help="Any other argument of the action.", **more),  # type: ignore[arg-type]
        click.option("--project", type=FOLDER, help="The project.  [default: this folder]"),
        click.option("--personal", is_flag=True, help="Your personal chats, on the running server."),
    ):
        command = option(command)
    return command


class Scope:
    """One user's personal chats, or one project's."""

    def __init__(self, connection: Connection, personal: bool, project: Path | None) -> None:
        self.connection = connection
        self.project_id = None if personal else remote.project_at(connection, project or Path(), ", or give --personal")

    def call(self, action: str, args: Json) -> Json:
        return self.connection.command(
            f"{'chat' if self.project_id else 'personalChats'}.{action}", args, self.project_id
        )

    def chat(self, wanted: str) -> Chat:
        everything = {"includeArchived": True} | ({"includeIdentity": True} if self.project_id else {})
        chats = self.call("list", everything)["sessions"]
        return Chat(self.connection, work.chat_named(wanted, chats, personal=not self.project_id), self.project_id)


def _one_scope(personal: bool, **project_flags: object) -> None:
    if personal and (given := [f"--{name}" for name, value in project_flags.items() if value]):
        raise click.UsageError(f"--personal can't go with {' or '.join(given)}. To be another user, set ADE_TOKEN.")


def _print_json(result: object) -> None:
    click.echo(json.dumps(result, indent=2))


@chat.command("list")
@scoped
@AS_USER
@PLAIN
def list_chats(personal: bool, project: Path | None, args: Json, name: str | None, as_text: bool) -> None:
    """Print each chat, with its phase."""
    _one_scope(personal, project=project, user=name)
    if not personal:
        work.print_roster(project or Path(), name, args, as_text=as_text)
        return
    with remote.connected() as connection:
        listed = connection.command("personalChats.list", args)
    if not as_text:
        _print_json(listed)
        return
    for row in listed["sessions"]:
        click.echo(f"{row['sessionId']}  {row['lifecycle']['phase']:9}  {printable(row['title'])}")
    if not listed["sessions"]:
        click.echo("You have no personal chats yet. `ade chat create --personal` starts one.", err=True)


@chat.command()
@scoped
@click.option("--provider", help="The runtime, such as claude or api.  [default: that of the model]")
@click.option("--model", help="Such as local/NAME.  [default: the CTO's, or the first that is ready]")
@click.option("--title")
@click.option("--lane", help="In a project.  [default: the primary lane]")
@click.option("--prompt", help="The first message. - reads it from the standard input.")
@WAIT
@PLAIN
def create(
    personal: bool, project: Path | None, args: Json, prompt: str | None, wait: bool, as_text: bool, **flags: Any
) -> None:
    """Start a chat. With --text, only its id is printed."""
    _one_scope(personal, project=project, lane=flags["lane"])
    if wait and prompt is None:
        raise click.UsageError("--wait needs --prompt.")
    flags["laneId"], flags["kickoffText"] = flags.pop("lane"), prompt and remote.message_from(prompt)
    args = {name: value for name, value in flags.items() if value is not None} | args
    with remote.connected() as connection:
        scope = Scope(connection, personal, project)
        created = scope.call("create", _model_for(scope, args) | args)
        if not wait:
            click.echo(created["sessionId"] if as_text else json.dumps(created, indent=2))
            return
        click.echo(f"Chat {created['sessionId']}", err=True)
        started = Chat(connection, created["sessionId"], scope.project_id)
        turn_id = started.call("read")["entries"][0]["turnId"]
        remote.print_answer(started.answer(turn_id, on_request=remote.put_to_the_person))


def _model_for(scope: Scope, args: Json) -> Json:
    """Return what the arguments leave open. In a project, the server chooses if they name nothing."""
    named = {"provider", "model"} & args.keys()
    if len(named) == 2 or (scope.project_id and not named):
        return {}
    listed = scope.call("models", {"provider": args.get("provider")})
    ready = listed["models"]
    if not (fitting := [each for each in ready if args.get("model") in (None, each["model"])]):
        advice = "`ade doctor` says what each needs, or give --provider and --model."
        cause = f" {listed['localProblem']}" if listed["localProblem"] else ""
        raise click.ClickException(f"No such model is ready.{printable(cause)} {advice}")
    return {"provider": fitting[0]["provider"], "model": fitting[0]["model"]}


@chat.command()
@CHAT
@scoped
@PLAIN
def read(session: str, personal: bool, project: Path | None, args: Json, as_text: bool) -> None:
    """Print a chat's latest messages and answers."""
    _one_scope(personal, project=project)
    with remote.connected() as connection:
        result = Scope(connection, personal, project).chat(session).call("read", **args)
    if not as_text:
        _print_json(result)
        return
    if result["hasEarlier"]:
        click.echo("There are earlier messages. --arg-json limit=1000 gives more.", err=True)
    for said in result["entries"]:
        notes = [f"[{each['filename']}]" for each in said["attachments"]]
        notes += [] if said["status"] == "completed" else [f"[{said['status']}]"]
        click.echo(printable(" ".join([f"{said['author'] or 'assistant'}:", said["text"], *notes]), lines=True) + "\n")


@chat.command()
@CHAT
@scoped
@click.option("--text", required=True, metavar="MESSAGE", help="- reads it from the standard input.")
@click.option("--attach", "files", type=FILE, multiple=True, help="An image or a text file.")
@WAIT
def send(
    session: str, personal: bool, project: Path | None, args: Json, text: str, files: tuple[Path, ...], wait: bool
) -> None:
    """Send a message."""
    _one_scope(personal, project=project)
    if "text" in args:
        raise click.UsageError("The message has its own option, --text.")
    with remote.connected() as connection:
        target, text = (scope := Scope(connection, personal, project)).chat(session), remote.message_from(text)
        uploads = ({"filename": file.name, "data": base64.b64encode(file.read_bytes()).decode()} for file in files)
        args = {"attachments": [scope.call("saveTempAttachment", each) for each in uploads]} | args
        if wait:
            remote.print_answer(target.ask(text, on_request=remote.put_to_the_person, **args))
        else:
            _print_json(target.call("send", text=text, **args))


@chat.command("actions")
@click.argument("action", required=False)
@scoped
@PLAIN
def run_action(action: str | None, personal: bool, project: Path | None, args: Json, as_text: bool) -> None:
    """List the actions on personal chats, or run one with --arg-json."""
    _one_scope(personal, project=project)
    if not personal:
        raise click.UsageError("Give --personal. For a project, see `ade actions`.")
    with remote.connected() as connection:
        if action:
            _print_json(connection.command(f"personalChats.{action}", args))
            return
        names = sorted(connection.info["capabilities"]["personalChats"]["actions"])
    click.echo("\n".join(names) if as_text else json.dumps({"actions": names}, indent=2))


@click.command()
@click.argument("question")
@IN_PROJECT
def cto(question: str, project: Path) -> None:
    """Ask the project's CTO, and print the answer as it comes. - reads QUESTION from the standard input."""
    with remote.connected() as connection:
        project_id = remote.project_at(connection, project)
        thread = Chat(connection, connection.command("cto.ensureSession", {}, project_id)["sessionId"], project_id)
        remote.print_answer(thread.ask(remote.message_from(question), on_request=remote.put_to_the_person))
