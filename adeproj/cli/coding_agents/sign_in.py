"""Working out on which server, in which project and as whom a checkout's sessions are remembered."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from adeproj import home
from adeproj.cli.coding_agents.server import Server
from adeproj.cli.common import printable
from adeproj.cli.remote import Unreachable
from adeproj.client import NoServer, Refused
from adeproj.client.connection import Json
from adeproj.core.errors import Refusal
from cto.memory.transfer.sessions.checkouts import Checkouts


@dataclass(frozen=True)
class SignedIn:
    server: Server
    user: str
    project_name: str
    role: str


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Turn what a server's call raises into the command's message and exit code."""
    try:
        yield
    except NoServer as error:
        raise Unreachable(f"{error} Start one with `ade serve`, or name your team's with --server.") from None
    except Refused as refusal:
        raise Refusal(printable(str(refusal))) from None


def sign_in(checkouts: Checkouts, url: str | None, project_name: str | None) -> SignedIn:
    """Use the server at the URL, or else the one on this machine."""
    if url and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise click.BadParameter("Give an address such as https://ade.example.com.", param_hint="--server")
    token = os.environ.get("ADE_TOKEN", "").strip() or None
    if url and not token:
        token = click.prompt("Your token", hide_input=True, err=True).strip()
    server = Server(url.rstrip("/") if url else str(home.rpc_socket()), token)
    user = server.call("account.get", {})["name"]
    projects = server.call("projects.list", {})["projects"]
    matches = [each for each in projects if _is_meant(each, checkouts, project_name, is_remote=server.is_remote)]
    if len(matches) != 1:
        listed = ", ".join(f"{each['name']} ({each['id']})" for each in projects) or "none"
        problem = f"It is not clear which project {project_name or checkouts.main} is."
        raise Refusal(printable(f"{problem} Give its name or id with --server-project. Your projects: {listed}."))
    return SignedIn(server.in_project(matches[0]["id"]), user, printable(matches[0]["name"]), matches[0]["role"])


def _is_meant(project: Json, checkouts: Checkouts, name: str | None, *, is_remote: bool) -> bool:
    if name:
        return name in (project["name"], project["id"])
    return bool(project["name"] == checkouts.main.name) if is_remote else Path(project["root"]) in checkouts.folders
