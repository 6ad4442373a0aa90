from adeproj.accounts import users
from adeproj.accounts.models import User
from adeproj.commands.registry import runtime_command
from adeproj.core.wire import Args, Wire


class Account(Wire):
    name: str
    is_admin: bool
    time_zone: str
    time_zone_chosen: bool
    """If not, it is the server's."""


class UpdateAccount(Args):
    time_zone: str


@runtime_command("account.get", repeatable=True)
def get_account(user: User, args: Args) -> Account:
    """Who you are, and your time zone."""
    chosen = bool(user.time_zone)
    return Account(name=user.username, is_admin=user.is_admin, time_zone=user.zone.key, time_zone_chosen=chosen)


@runtime_command("account.update")
def update_account(user: User, args: UpdateAccount) -> Account:
    """Set the time zone of your personal chats, and of the schedules that you make from now on."""
    users.set_time_zone(user, args.time_zone)
    return get_account(user, Args())
