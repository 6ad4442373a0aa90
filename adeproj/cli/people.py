"""`ade user` and `ade token`. They write to the database directly, so they work with or without a running server."""

from pathlib import Path

from django.db import transaction

from adeproj.accounts import tokens, users
from adeproj.accounts.models import User
from adeproj.accounts.program import ade_command
from adeproj.accounts.roles import Role
from adeproj.cli.startup import migrated
from adeproj.core.address import server_url
from adeproj.core.errors import Conflict
from adeproj.projects import services as projects


def add(name: str, folder: Path | None, role: str, *, admin: bool) -> str:
    with migrated(), transaction.atomic():
        users.ensure_first_admin()
        user = User.objects.filter(username=name).first()
        if user and not folder and not admin:
            raise Conflict(f"{name} already exists. `{ade_command()} user link {name}` prints a sign-in link.")
        user = user or users.add_user(name)
        if admin:
            users.update_user(user, admin=True, active=True)
        joined = ""
        if folder:
            project = projects.find_project(folder)
            projects.set_role(project, user, Role(role))
            joined = f", as {role} of {project.name}"
        return f"Added {name}{joined}. Their sign-in link: {sign_in_link(user)}"


def link_for(name: str | None) -> str:
    with migrated():
        return sign_in_link(_named(name))


def token_for(name: str | None) -> str:
    with migrated():
        return tokens.create_token(_named(name))


def sign_in_link(user: User) -> str:
    return f"{server_url()}/sign-in/{tokens.create_sign_in_code(user)}"


def _named(name: str | None) -> User:
    return users.find_user(name) if name else users.ensure_first_admin()
