"""`ade linear`."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from adeproj.cli import forwarding
from adeproj.cli.common import AS_USER, IN_PROJECT, printable
from adeproj.cli.remote import message_from
from adeproj.core.errors import Refusal

Json = dict[str, Any]
ISSUE = click.argument("issue")
STATE_TYPES = click.Choice(["triage", "backlog", "unstarted", "started", "completed", "canceled", "duplicate"])
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Desk:
    call: Callable[[str, Json], Json]
    as_json: bool

    def show(self, action: str, args: Json, lines: Callable[[Json], list[str]]) -> Json:
        result = self.call(action, args)
        click.echo(json.dumps(result, indent=2) if self.as_json else printable("\n".join(lines(result)), lines=True))
        for warning in result.get("warnings", ()):
            click.echo(f"Linear left something out: {printable(warning)}", err=True)
        return result

    def write(self, action: str, issue: str, **args: object) -> None:
        self.show(action, {"issueId": issue, **args}, lambda result: [f"Done: the {result['what']}."])


@click.group()
def linear() -> None:
    """A project's Linear workspace. ISSUE is a key such as ENG-12, or an issue's address."""


def subcommand(function: Callable[..., None]) -> click.Command:
    @wraps(function)
    def run(project: Path, name: str | None, as_json: bool, **args: Any) -> None:
        try:
            function(Desk(partial(forwarding.call, project, name), as_json), **args)
        except Refusal as refusal:  # it may quote Linear
            raise click.ClickException(printable(str(refusal))) from None

    with_json = click.option("--json", "as_json", is_flag=True, help="Print the whole result.")
    return linear.command()(with_json(AS_USER(IN_PROJECT(run))))


@subcommand
def status(desk: Desk) -> None:
    """Say how the connection stands. It exits with 1 if there is none."""
    if not desk.show("cto.getLinearConnectionStatus", {}, _status)["connected"]:
        raise SystemExit(1)


@subcommand
@click.option("--oauth", is_flag=True, help="Sign in with a browser on this machine.")
@click.option("--client-id", help="The Linear application, if the project has none yet. It implies --oauth.")
def connect(desk: Desk, oauth: bool, client_id: str | None) -> None:
    """Connect with an API key, which is asked for or read from the standard input."""
    if not (oauth or client_id):
        key = click.prompt("API key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()
        desk.show("cto.setLinearToken", {"token": key}, _status)
        return
    if client_id and client_id != desk.call("cto.getLinearSettings", {})["clientId"]:
        desk.call("cto.setLinearOAuthClient", {"clientId": client_id})
    started = desk.call("cto.startLinearOAuth", {"callback": "loopback"})
    click.echo(f"Open this in a browser on this machine:\n{started['authorizeUrl']}", err=True)
    while (now := desk.call("cto.getLinearOAuthSession", {"sessionId": started["sessionId"]}))["status"] == "pending":
        time.sleep(POLL_SECONDS)
    if now["status"] != "completed":
        raise click.ClickException(printable(now["message"] or "Nobody signed in within ten minutes."))
    desk.show("cto.getLinearConnectionStatus", {}, _status)


@subcommand
def disconnect(desk: Desk) -> None:
    """Remove the project's credentials."""
    desk.show("cto.clearLinearToken", {}, _status)


@subcommand
def view(desk: Desk) -> None:
    """Print the quick view: the connected user's open issues, and the latest changed."""

    def lines(view: Json) -> list[str]:
        mine, recent = (_issues(view[name]) for name in ("assignedIssues", "recentIssues"))
        lists = ["", "Assigned", *mine, "", "Recent", *recent] if view["connection"]["connected"] else []
        return [*_status(view["connection"]), *lists]

    desk.show("cto.getLinearQuickView", {}, lines)


@subcommand
@click.argument("words", nargs=-1)
@click.option("--team", "team_key", metavar="KEY")
@click.option("--in-project", "project_slug", metavar="SLUG", help="As `ade linear names projects` gives it.")
@click.option("--state", "state_types", type=STATE_TYPES, multiple=True)
@click.option("--assignee", "assignee_id", metavar="ID", help="Or me, or none.")
@click.option("--priority", type=click.IntRange(0, 4), help="From 1, urgent, to 4, low. 0 is none.")
@click.option("--archived", "include_archived", is_flag=True, help="Those too.")
@click.option("--limit", "first", default=25, show_default=True, type=click.IntRange(1, 1000))
@click.option("--after", metavar="CURSOR")
def search(desk: Desk, words: tuple[str, ...], state_types: tuple[str, ...], **filters: object) -> None:
    """Find issues. With no words, the latest changed come first."""
    args = {"query": " ".join(words), "stateTypes": list(state_types), **filters}
    more = desk.show("cto.searchLinearIssues", args, lambda page: _issues(page["issues"]))["pageInfo"]
    if more["hasNextPage"]:
        click.echo(f"There are more. Add --after {printable(more['endCursor'])}", err=True)


@subcommand
@ISSUE
def show(desk: Desk, issue: str) -> None:
    """Print an issue with its comments."""

    def lines(found: Json) -> list[str]:
        issue = found["issue"]
        facts = (
            issue["assigneeName"] or "Unassigned",
            issue["priorityLabel"],
            *(each["name"] for each in issue["labels"]),
        )
        work = (f"Lane on {each['branch']}. {each['problem'] or ''}".strip() for each in found["work"])
        said = (
            f"\n{each['userName'] or 'Someone'}, {each['createdAt'][:10]}:\n{each['body']}"
            for each in found["comments"]
        )
        return [
            *_issues([issue]),
            " · ".join(facts),
            issue["url"],
            *work,
            "",
            issue["description"] or "No description.",
            *said,
        ]

    desk.show("cto.getLinearIssue", {"issueId": issue}, lines)


@subcommand
@click.argument("what", type=click.Choice(["projects", "users", "states", "labels"]))
def names(desk: Desk, what: str) -> None:
    """Print the workspace's projects, users, states or labels."""

    def lines(found: Json) -> list[str]:
        columns = ("slug" if what == "projects" else "id", "teamKey", "name", "type")
        return ["  ".join(filter(None, map(each.get, columns))) for each in found[what]]

    desk.show("cto.getLinearLabels" if what == "labels" else "cto.getLinearIssuePickerData", {}, lines)


@subcommand
@ISSUE
@click.argument("state")
def move(desk: Desk, issue: str, state: str) -> None:
    """Move an issue to a state, given by its name or its type."""
    desk.write("cto.updateLinearIssueState", issue, state=state)


@subcommand
@ISSUE
@click.argument("assignee")
def assign(desk: Desk, issue: str, assignee: str) -> None:
    """Assign an issue to a user, to `me`, or to `none`."""
    desk.write("cto.updateLinearIssueAssignee", issue, assignee=assignee)


@subcommand
@ISSUE
@click.argument("text")
def comment(desk: Desk, issue: str, text: str) -> None:
    """Comment on an issue. A TEXT of - is read from the standard input."""
    desk.write("cto.commentOnLinearIssue", issue, body=message_from(text))


@subcommand
@ISSUE
@click.argument("label")
@click.option("--remove", is_flag=True)
def label(desk: Desk, issue: str, label: str, remove: bool) -> None:
    """Add a label to an issue, or remove it."""
    desk.write("cto.removeLinearIssueLabel" if remove else "cto.addLinearIssueLabel", issue, label=label)


@subcommand
@ISSUE
@click.argument("instructions", default="")
@click.option("--again", is_flag=True, help="Even if a lane is at work on it.")
def start(desk: Desk, issue: str, instructions: str, again: bool) -> None:
    """Hand an issue to a worker, which the server runs."""
    args = {"issueId": issue, "instructions": instructions, "again": again}
    desk.show("work.startFromIssue", args, lambda work: [f"Started {work['title']}, as chat {work['sessionId'][:8]}."])


def _status(status: Json) -> list[str]:
    headline = f"Connected to {status['workspaceName']} as {status['viewerName']}."
    return [headline if status["connected"] else "Not connected.", *filter(None, [status["message"]])]


def _issues(issues: list[Json]) -> list[str]:
    rows = [printable(f"{each['identifier']:9}  {each['stateName']:12}  {each['title']}") for each in issues]
    return rows or ["No issues."]
