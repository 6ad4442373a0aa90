"""What the subcommands that talk to a running server share. They do without Django, and so start quickly."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from adeproj import home
from adeproj.cli.common import printable
from adeproj.client import Chat, Connection, Event, NoServer, Refused, TurnFailed
from adeproj.client.connection import Json
from adeproj.core.decoding import NotText, decode


class Unreachable(click.ClickException):
    exit_code = 3


class NoAnswer(click.ClickException):
    exit_code = 4


@contextmanager
def connected() -> Iterator[Connection]:
    try:
        with closing(Connection(home.rpc_socket(), os.environ.get("ADE_TOKEN") or None)) as connection:
            yield connection
    except NoServer as error:
        raise Unreachable(f"{error} Start one with `ade serve`.") from None
    except Refused as refusal:
        raise click.ClickException(printable(str(refusal))) from None
    except TurnFailed as failure:
        raise NoAnswer(printable(str(failure))) from None


def project_at(connection: Connection, folder: Path, other_way: str = "") -> str:
    folder, projects = folder.resolve(), connection.command("projects.list", {})["projects"]
    around = [project for project in projects if folder.is_relative_to(project["root"])]
    if not around:
        raise click.ClickException(f"{folder} is in none of your projects. Name one with --project{other_way}.")
    return str(max(around, key=lambda project: len(project["root"]))["id"])


def message_from(text: str) -> str:
    try:
        return decode(sys.stdin.buffer.read(), "The standard input") if text == "-" else text
    except NotText as error:
        raise click.ClickException(str(error)) from None


def print_answer(pieces: Iterable[str]) -> None:
    printed = False
    try:
        for piece in pieces:
            click.echo(printable(piece, lines=True), nl=False)
            printed = True
    except KeyboardInterrupt:
        click.echo("\nThe answer goes on in the chat.", err=True)
        raise SystemExit(130) from None
    finally:
        if printed:
            click.echo()


def put_to_the_person(chat: Chat, request: Event) -> None:
    """With no terminal to ask on, it waits for the page, since having nobody to ask never means yes."""
    fields = request.fields
    asked = [*filter(None, [fields["description"]]), *(each["question"] for each in fields.get("questions", []))]
    if "detail" in fields:
        asked.append(f"{fields['detail']['tool']} {json.dumps(fields['detail']['args'], ensure_ascii=False)}")
    click.echo("\n" + printable("\n".join(asked), lines=True), err=True)
    if not sys.stdin.isatty():
        click.echo("This waits for an answer in the chat's page.", err=True)
    elif request.type == "approval_request":
        decision = "accept" if click.confirm("Allow it?", err=True) else "decline"
        chat.call("approve", itemId=fields["itemId"], decision=decision)
    else:
        answers = {each["id"]: _answer_to(each) for each in fields["questions"]}
        chat.call("respondToInput", itemId=fields["itemId"], answers=answers)


def _answer_to(question: Json) -> str:
    options = {str(number): option for number, option in enumerate(question["options"], 1)}
    for number, option in options.items():
        click.echo(f"  {number}. {printable(option['label'])}", err=True)
    choices = None if question["allowsFreeform"] else click.Choice(list(options))
    given: str = click.prompt(printable(question["header"] or question["question"]), type=choices, err=True)
    return str(options[given]["value"]) if given in options else given
