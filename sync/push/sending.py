"""Finds news in the database, and pushes each piece once, however many workers look."""

import asyncio
import json
import logging
from dataclasses import dataclass
from datetime import timedelta
from typing import NoReturn

import httpx
from django.db.models import F
from django.utils import timezone
from pywebpush import WebPusher

from adeproj.accounts.devices import live_devices
from adeproj.core.loop import in_db, repeat
from sync.push import vapid
from sync.push.models import Delivery, Subscription
from sync.push.news import News, news_for, waiting_count

logger = logging.getLogger(__name__)

LOOK_SECONDS = 3
NEWS_FOR = timedelta(days=1)
FIRST_RETRY = timedelta(seconds=20)
MOST_ATTEMPTS = 8
UNSUBSCRIBED = (404, 410)


@dataclass(frozen=True)
class Push:
    delivery: Delivery
    request: httpx.Request


async def keep_sending() -> NoReturn:
    await repeat(send_due, LOOK_SECONDS)


async def send_due() -> None:
    if pushes := await in_db(_claim_all):
        async with httpx.AsyncClient() as client:
            await asyncio.gather(*(_send(client, push) for push in pushes))


def origin_of(endpoint: str) -> str:
    url = httpx.URL(endpoint)
    return f"{url.scheme}://{url.netloc.decode()}"


def _claim_all() -> list[Push]:
    pushes, oldest = [], timezone.now() - NEWS_FOR
    for subscription in Subscription.objects.filter(device__in=live_devices()).select_related("device__user"):
        if not (news := news_for(subscription.device.user, max(subscription.created_at, oldest))):
            continue
        sent = set(subscription.deliveries.filter(due_at=None).values_list("key", flat=True))
        for each in news:
            if each.key not in sent and (delivery := _claim(subscription, each.key)):
                pushes.append(Push(delivery, _request(subscription, each)))
    if pushes:
        Delivery.objects.filter(created_at__lt=oldest - NEWS_FOR).delete()
    return pushes


def _claim(subscription: Subscription, key: str) -> Delivery | None:
    delivery, _ = subscription.deliveries.get_or_create(key=key)
    now = timezone.now()
    due = Delivery.objects.filter(pk=delivery.pk, due_at__lte=now, attempts__lt=MOST_ATTEMPTS)
    return delivery if due.update(due_at=now + FIRST_RETRY * 2**delivery.attempts, attempts=F("attempts") + 1) else None


def _request(subscription: Subscription, news: News) -> httpx.Request:
    data = json.dumps(news.dump() | {"waiting": waiting_count(subscription.device.user)}).encode()
    body = WebPusher({"endpoint": subscription.endpoint, "keys": subscription.keys}).encode(data)["body"]
    headers = {"TTL": str(int(NEWS_FOR.total_seconds())), "Urgency": "high", "Content-Encoding": "aes128gcm"}
    headers |= vapid.headers_for(origin_of(subscription.endpoint))
    timeout = {"timeout": httpx.Timeout(10).as_dict()}
    return httpx.Request("POST", subscription.endpoint, content=body, headers=headers, extensions=timeout)


async def _send(client: httpx.AsyncClient, push: Push) -> None:
    try:
        status = (await client.send(push.request)).status_code
    except httpx.HTTPError as error:
        logger.warning("Could not reach the push service %s (%s)", push.request.url.host, type(error).__name__)
        return
    if status in UNSUBSCRIBED:
        await in_db(Subscription.objects.filter(pk=push.delivery.subscription_id).delete)
        return
    if not httpx.codes.is_success(status):
        logger.warning("The push service %s answered %s", push.request.url.host, status)
    if status != httpx.codes.TOO_MANY_REQUESTS and not httpx.codes.is_server_error(status):
        await in_db(Delivery.objects.filter(pk=push.delivery.pk).update, due_at=None)
