"""Letting a signed-in browser into a preview, whose host never sees the server's own cookies.

The server gives the browser a ticket, and the preview's host swaps that for a cookie. Only their hashes are stored.
"""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from adeproj.accounts.models import Device
from adeproj.accounts.tokens import digest_of
from cto.previews.models import Grant, Preview

TICKET_LIFETIME = timedelta(seconds=30)
NEEDS_ALLOWLIST = (
    "This project's lanes may hold secrets, and this browser can't keep a page from sending them away. "
    "Open the preview in a recent Chrome, or in another browser that enforces Connection-Allowlist."
)


def issue_ticket(preview: Preview, browser: Device, *, has_allowlist: bool) -> str:
    """Return a ticket that works once. The caller has checked that the browser's user is a member."""
    ticket = secrets.token_urlsafe(32)
    fields = {
        "ticket_digest": digest_of(ticket),
        "ticket_expires_at": timezone.now() + TICKET_LIFETIME,
        "has_allowlist": has_allowlist,
    }
    Grant.objects.update_or_create(preview=preview, device=browser, defaults=fields)
    return ticket


def redeem_ticket(name: str, ticket: str) -> str | None:
    """Use a ticket up, and return the value of the cookie that takes its place."""
    cookie = secrets.token_urlsafe(32)
    unused = Grant.objects.filter(
        preview__in=Preview.objects.filter(name=name),
        ticket_digest=digest_of(ticket),
        ticket_expires_at__gt=timezone.now(),
    )
    # Of two racing requests, only one changes the row.
    return cookie if unused.update(ticket_digest=None, cookie_digest=digest_of(cookie)) else None


def find(name: str, cookies: Iterable[str]) -> Grant | None:
    """Return the grant to this preview that one of the cookies stands for."""
    grants = Grant.objects.select_related("preview__lane", "device").defer("preview__log")
    return grants.filter(preview__name=name, cookie_digest__in=[digest_of(each) for each in cookies]).first()
