"""Running a command from the command line, with or without a running server."""

from pathlib import Path

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.cli.startup import migrated
from adeproj.commands.dispatch import dispatch
from adeproj.core.errors import Refusal
from adeproj.core.wire import Json
from adeproj.projects.access import Member, admit
from adeproj.projects.services import find_project


def member_of(folder: Path, name: str | None) -> Member:
    with migrated():
        user = users.find_user(name) if name else users.ensure_first_admin()
        return admit(user, find_project(folder).id, Role.VIEWER)


def call(member: Member, action: str, args: Json) -> Json:
    reply = dispatch(member.user, action, {"args": args, "projectId": str(member.project.id)}).body
    if not reply["ok"]:
        raise Refusal(reply["error"]["message"])
    result: Json = reply["result"]
    return result
