"""Running a command from the command line, with or without a running server."""

import json
from pathlib import Path

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.cli.startup import migrated
from adeproj.commands import catalog
from adeproj.commands.dispatch import dispatch
from adeproj.core.errors import Refusal
from adeproj.core.wire import Json
from adeproj.projects.access import Member, admit
from adeproj.projects.services import find_project


def member_of(folder: Path, name: str | None) -> Member:
    with migrated():
        return _member_of(folder, name)


def _member_of(folder: Path, name: str | None) -> Member:
    user = users.find_user(name) if name else users.ensure_first_admin()
    return admit(user, find_project(folder).id, Role.VIEWER)


def call_in(folder: str, name: str | None, action: str, args: Json) -> Json:
    return call(_member_of(Path(folder), name), action, args)


def list_for_agents(prefix: str, *, as_text: bool) -> str:
    commands = catalog.for_agents(prefix)
    rows = (
        each.descriptor() | {"description": each.description, "args": each.args.model_json_schema()}
        for each in commands
    )
    return catalog.as_text(commands) if as_text else json.dumps(list(rows), indent=2)


def call(member: Member, action: str, args: Json) -> Json:
    reply = dispatch(member.user, action, {"args": args, "projectId": str(member.project.id)}).body
    if not reply["ok"]:
        raise Refusal(reply["error"]["message"])
    result: Json = reply["result"]
    return result
