"""Every worker tries to claim the bot, and the one that has it runs the bot."""

import asyncio
import logging
from contextlib import aclosing

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from adeproj.accounts import vault
from adeproj.core.background import jobs
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, nap, repeat
from sync.telegram import answers, cards, outbox, updates
from sync.telegram.api import Api, TelegramError
from sync.telegram.models import Bot

logger = logging.getLogger(__name__)

BOT_CHANGED = "telegram"
LOOK_SECONDS = 1


async def take_turns() -> None:
    changed = asyncio.Event()
    await asyncio.gather(
        listen(BOT_CHANGED, lambda _: changed.set()),
        repeat(lambda: _run_while_held(changed), settings.LEASE_SECONDS / 4, changed),
    )


async def _run_while_held(changed: asyncio.Event) -> None:
    if not (claim := await in_db(_claim)) or not (bot := await in_db(claim.row.first)):
        return
    arrived, to_send = asyncio.Event(), asyncio.Event()

    async def poll() -> None:
        try:
            await updates.fetch(api, bot)
            arrived.set()
        except TelegramError as error:
            await in_db(Bot.objects.filter(pk=bot.pk).update, problem=str(error))
            await asyncio.sleep(error.retry_after)

    async def act() -> None:
        await updates.act_on_stored(api, bot)
        to_send.set()

    async def speak() -> None:
        await in_db(_collect_news, bot)
        await outbox.send_due(api)

    async with aclosing(Api(vault.unseal(bot.sealed_token))) as api:
        steps = (repeat(poll, 0.1), repeat(act, 5 * LOOK_SECONDS, arrived), repeat(speak, LOOK_SECONDS, to_send))
        duties = [asyncio.create_task(step) for step in steps]
        try:
            while await asyncio.wait_for(in_db(claim.renew), settings.LEASE_SECONDS / 2):
                changed.clear()
                await nap(settings.LEASE_SECONDS / 4, changed)
        finally:
            for duty in duties:
                duty.cancel()
    changed.set()  # there may be a new bot


def _claim() -> jobs.Claim | None:
    """It reads first, since a write every few seconds would keep an idle server's database busy."""
    free = Bot.objects.filter(claimed_until__lte=timezone.now()).first()
    return jobs.take(Bot, free.pk) if free else None


def _collect_news(bot: Bot) -> None:
    for link in bot.links.filter(user__is_active=True).select_related("user"):
        for collect in (answers.pass_on, cards.keep_current):
            try:
                with transaction.atomic():
                    collect(link)
            except Exception:  # or one person's trouble would silence the bot for all
                logger.exception("The news for Telegram link %s could not be collected", link.pk)
