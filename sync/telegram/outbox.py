"""What the bot says is stored first, and then sent in order."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from adeproj.core.background.loop import in_db
from adeproj.projects.access import projects_of
from sync.telegram.api import Api, TelegramError
from sync.telegram.formatting import Styled
from sync.telegram.models import Card, Link, Outgoing

logger = logging.getLogger(__name__)

NO_PREVIEW = {"link_preview_options": {"is_disabled": True}}
"""Telegram would fetch any address that a model wrote, and with it whatever the model had put into it."""


def say(link: Link, text: Styled | str, *, about: UUID | None = None) -> list[Outgoing]:
    """What is `about` a project is not sent to someone who has left it meanwhile."""
    parts = (text if isinstance(text, Styled) else Styled(text)).messages()
    return [link.outgoing.create(project_id=about, body=part | NO_PREVIEW) for part in parts]


async def send_due(api: Api) -> None:
    while heads := await in_db(_first_of_each_chat):
        for outgoing in heads:
            await _send(api, outgoing)


def _first_of_each_chat() -> list[Outgoing]:
    firsts = Outgoing.objects.order_by().values("link").annotate(first=Min("pk")).values("first")
    return list(Outgoing.objects.filter(pk__in=firsts, not_before__lte=timezone.now()).select_related("link__user"))


async def _send(api: Api, outgoing: Outgoing) -> None:
    row = Outgoing.objects.filter(pk=outgoing.pk)
    if not await in_db(_may_read, outgoing):
        await in_db(row.delete)
        return
    try:
        sent = await api.call(outgoing.method, {"chat_id": outgoing.link.chat_id, **outgoing.body})
    except TelegramError as error:
        if not error.is_final:
            await in_db(row.update, not_before=timezone.now() + timedelta(seconds=error.retry_after))
        elif outgoing.body.get("entities"):
            await in_db(row.update, body=outgoing.body | {"entities": []})
        else:
            logger.warning("Telegram refused a %s with %s", outgoing.method, error.number)
            await in_db(_drop, outgoing)
    else:
        await in_db(_mark_sent, outgoing, sent)


def _may_read(outgoing: Outgoing) -> bool:
    user = outgoing.link.user
    return user.is_active and (not outgoing.project_id or projects_of(user).filter(pk=outgoing.project_id).exists())


def _drop(outgoing: Outgoing) -> None:
    """With the rest of its card, whose buttons must not arrive without all that they decide on."""
    rest = {"card": outgoing.card_id} if outgoing.card_id else {"pk": outgoing.pk}
    Outgoing.objects.filter(**rest).delete()


@transaction.atomic
def _mark_sent(outgoing: Outgoing, sent: Any) -> None:
    if outgoing.card_id:
        Card.objects.filter(pk=outgoing.card_id).update(message_id=sent["message_id"])
    Outgoing.objects.filter(pk=outgoing.pk).delete()
