"""Finds news in the database, and pushes each piece once, however many workers look."""

import json
import logging
from datetime import timedelta
from typing import NoReturn

import httpx
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pywebpush import WebPusher

from adeproj.accounts.devices import live_devices
from adeproj.core.background import jobs
from adeproj.core.background.loop import in_db, repeat
from sync.push import vapid
from sync.push.models import Delivery, Subscription
from sync.push.news import News, news_for, waiting_count

logger = logging.getLogger(__name__)

LOOK_SECONDS = 3
NEWS_FOR = timedelta(days=1)
FIRST_RETRY = timedelta(seconds=20)
MOST_ATTEMPTS = 8
UNSUBSCRIBED = (404, 410)


async def keep_sending() -> NoReturn:
    await repeat(lambda: in_db(collect_news), LOOK_SECONDS)


def collect_news() -> None:
    """Make a delivery of each piece of news that a subscription has none for."""
    for subscription in _live_subscriptions():
        keys = _news_of(subscription).keys()
        for key in keys and keys - set(subscription.deliveries.values_list("key", flat=True)):
            with transaction.atomic():
                delivery, is_new = subscription.deliveries.get_or_create(key=key)
                if is_new:
                    jobs.make_due(Delivery, delivery.pk)
                subscription.deliveries.filter(created_at__lt=timezone.now() - 2 * NEWS_FOR).delete()


def deliver(key: int, claim: jobs.Claim) -> timedelta | None:
    """Push a delivery's news if it is still news, and return when to try again."""
    delivery = Delivery.objects.get(pk=key)
    subscription = _live_subscriptions().filter(pk=delivery.subscription_id).first()
    news = subscription and _news_of(subscription).get(delivery.key)
    if not (subscription and news) or delivery.attempts >= MOST_ATTEMPTS:
        return None
    claim.row.update(attempts=delivery.attempts + 1)
    status = claim.wait_for(_post(_request(subscription, news)))
    if status in UNSUBSCRIBED:
        subscription.delete()
    may_pass = status is None or status == httpx.codes.TOO_MANY_REQUESTS or httpx.codes.is_server_error(status)
    return FIRST_RETRY * 2**delivery.attempts if may_pass else None


def origin_of(endpoint: str) -> str:
    url = httpx.URL(endpoint)
    return f"{url.scheme}://{url.netloc.decode()}"


def _live_subscriptions() -> QuerySet[Subscription]:
    return Subscription.objects.filter(device__in=live_devices()).select_related("device__user")


def _news_of(subscription: Subscription) -> dict[str, News]:
    since = max(subscription.created_at, timezone.now() - NEWS_FOR)
    return {each.key: each for each in news_for(subscription.device.user, since)}


def _request(subscription: Subscription, news: News) -> httpx.Request:
    data = json.dumps(news.dump() | {"waiting": waiting_count(subscription.device.user)}).encode()
    body = WebPusher({"endpoint": subscription.endpoint, "keys": subscription.keys}).encode(data)["body"]
    headers = {"TTL": str(int(NEWS_FOR.total_seconds())), "Urgency": "high", "Content-Encoding": "aes128gcm"}
    headers |= vapid.headers_for(origin_of(subscription.endpoint))
    timeout = {"timeout": httpx.Timeout(10).as_dict()}
    return httpx.Request("POST", subscription.endpoint, content=body, headers=headers, extensions=timeout)


async def _post(request: httpx.Request) -> int | None:
    """Return the status of the push service's answer, or None if it gave none."""
    try:
        async with httpx.AsyncClient() as client:
            status = (await client.send(request)).status_code
    except httpx.HTTPError as error:
        logger.warning("Could not reach the push service %s (%s)", request.url.host, type(error).__name__)
        return None
    if not (httpx.codes.is_success(status) or status in UNSUBSCRIBED):
        logger.warning("The push service %s answered %s", request.url.host, status)
    return status
