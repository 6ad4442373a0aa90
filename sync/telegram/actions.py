import re
from contextlib import aclosing
from typing import Annotated

from django.db import transaction
from django.utils import timezone
from pydantic import StringConstraints

from adeproj.accounts import vault
from adeproj.accounts.models import User
from adeproj.commands.registry import runtime_command
from adeproj.core.background import loop
from adeproj.core.background.broadcast import announce
from adeproj.core.errors import Conflict, InvalidArgument
from adeproj.core.wire import Args, Json, Wire
from sync.telegram import links
from sync.telegram.api import Api
from sync.telegram.models import Bot, Link
from sync.telegram.running import BOT_CHANGED


class TelegramStatus(Wire):
    bot: str | None
    problem: str | None
    """Why its last poll failed."""
    linked_to: str | None
    """Your name on Telegram."""


class SetBot(Args):
    token: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] | None
    """From @BotFather. Null removes the bot."""


class LinkStart(Wire):
    url: str


@runtime_command("telegram.getStatus", repeatable=True)
def get_status(user: User, args: Args) -> TelegramStatus:
    """The server's bot, and whether you are linked to it."""
    bot, link = Bot.objects.first(), Link.objects.filter(user=user).first()
    return TelegramStatus(
        bot=bot.username if bot else None,
        problem=(bot.problem or None) if bot else None,
        linked_to=link.name if link else None,
    )


@runtime_command("telegram.setBot", admin=True, repeatable=True)
def set_bot(user: User, args: SetBot) -> TelegramStatus:
    """Check a bot's token and save it, encrypted. Another bot than before ends everyone's links."""
    found = {} if args.token is None else loop.wait_for(_identify(args.token))
    with transaction.atomic():
        Bot.objects.exclude(pk=found.get("id", 0)).delete()
        if args.token:
            fields = {"username": found["username"], "sealed_token": vault.seal(args.token), "problem": ""}
            Bot.objects.update_or_create(
                pk=found["id"], defaults=fields | {"claim": None, "claimed_until": timezone.now()}
            )
        announce(BOT_CHANGED)
    return get_status(user, Args())


@runtime_command("telegram.startLink", secret=True)
def start_link(user: User, args: Args) -> LinkStart:
    """An address that links the Telegram account which opens it to you, within ten minutes."""
    if not (bot := Bot.objects.first()):
        raise Conflict("This server has no Telegram bot. An admin can add one, on their account's page.")
    return LinkStart(url=f"https://t.me/{bot.username}?start={links.new_code(user)}")


@runtime_command("telegram.unlink")
def unlink(user: User, args: Args) -> TelegramStatus:
    """From now on, the bot takes your Telegram account for a stranger."""
    Link.objects.filter(user=user).delete()
    return get_status(user, args)


async def _identify(token: str) -> Json:
    if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", token):
        raise InvalidArgument("This is no bot token. @BotFather gives one, such as 123456:AbC-dEf.")
    async with aclosing(Api(token)) as api:
        found: Json = await api.call("getMe", {})
        return found
