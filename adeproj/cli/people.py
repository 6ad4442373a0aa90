"""`ade user` and `ade token`."""

from pathlib import Path

from django.db import transaction

from adeproj.accounts import devices, tokens, users
from adeproj.accounts.models import Device, User
from adeproj.accounts.program import ade_command
from adeproj.accounts.roles import Role
from adeproj.core.address import server_url
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.projects import services as projects
from adeproj.projects.team.roles import set_role


def add(name: str, folder: str | None, role: str, *, admin: bool) -> str:
    with transaction.atomic():
        user = User.objects.filter(username=users.name_meant_by(name)).first()
        if user and not folder and not admin:
            raise Conflict(f"{user} already exists. `{ade_command()} user link {user}` prints a sign-in link.")
        user = user or users.add_user(name)
        if admin:
            users.update_user(user, admin=True, active=True)
        joined = ""
        if folder:
            project = projects.find_project(Path(folder))
            set_role(project, user, Role(role))
            joined = f", as {role} of {project.name}"
        return f"Added {user}{joined}. Their sign-in link: {sign_in_link(user)}"


def link_for(name: str | None) -> str:
    return sign_in_link(_named(name))


def token_for(name: str | None, purpose: str) -> str:
    if len(purpose) > 100 or not purpose.isprintable():
        raise InvalidArgument("A token's name is one line of at most 100 characters.")
    return tokens.create_token(_named(name), purpose)


def devices_of(name: str | None) -> str:
    return "\n".join(map(_device_line, devices.devices_of(_named(name)))) or "There are none."


def revoke(name: str | None, device_id: int) -> str:
    return f"Revoked: {_device_line(devices.revoke_one(_named(name), device_id))}"


def _device_line(device: Device) -> str:
    seen = f"last used {device.last_seen_at:%Y-%m-%d}" if device.last_seen_at else "never used"
    return f"{device.pk:>4}  {device.kind:<7}  added {device.created_at:%Y-%m-%d}  {seen:<20}  {device.name}".rstrip()


def sign_in_link(user: User) -> str:
    return f"{server_url()}/sign-in/{tokens.create_sign_in_code(user)}"


def _named(name: str | None) -> User:
    return users.find_user(name) if name else users.ensure_first_admin()
