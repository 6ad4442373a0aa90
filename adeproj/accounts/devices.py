"""A user's tokens, browsers and phones."""

import re
from datetime import timedelta

from django.contrib.sessions.models import Session as SignIn
from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.http import HttpRequest
from django.utils import timezone

from adeproj.accounts import rights
from adeproj.accounts.models import Device, PairingCode, User
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import NotFound

SEEN_WITHIN = timedelta(minutes=5)
"""So that reading does not write each time."""
# In this order, since each names the later ones too.
_BROWSERS = {"Edg": "Edge", "Firefox|FxiOS": "Firefox", "Chrome|CriOS": "Chrome", "Safari": "Safari"}
_SYSTEMS = {
    "iPhone": "iPhone",
    "iPad": "iPad",
    "Android": "Android",
    "Windows": "Windows",
    "Mac": "macOS",
    "X11": "Linux",
}

codes_ended = Signal()
"""With `user_id`, for whatever else hands out codes that let someone act as that user."""


def live_devices() -> QuerySet[Device]:
    signed_in = SignIn.objects.filter(expire_date__gt=timezone.now()).values("session_key")
    return Device.objects.filter(Q(session_key=None) | Q(session_key__in=signed_in), user__is_active=True)


def devices_of(user: User) -> QuerySet[Device]:
    return live_devices().filter(user=user)


def find_device(user: User, device_id: int) -> Device:
    if device := user.devices.filter(pk=device_id).first():
        return device
    raise NotFound(f"{user.username} has no such device. It may have been revoked.")


def revoke_one(user: User, device_id: int) -> Device:
    device = find_device(user, device_id)
    revoke(user.devices.filter(pk=device_id))
    return device


def browser_of(request: HttpRequest) -> Device:
    """Of a request that is signed in."""
    agent = request.headers.get("User-Agent", "")
    browser, system = (
        next((name for pattern, name in names.items() if re.search(pattern, agent)), None)
        for names in (_BROWSERS, _SYSTEMS)
    )
    about = {
        "user": request.user,
        "kind": Device.Kind.PHONE if "Mobile" in agent else Device.Kind.BROWSER,
        "name": " on ".join(filter(None, (browser or "A browser", system))),
    }
    device, _ = Device.objects.get_or_create(session_key=request.session.session_key, defaults=about)
    mark_seen(device)
    return device


def mark_seen(device: Device) -> None:
    now = timezone.now()
    if device.last_seen_at is None or device.last_seen_at < now - SEEN_WITHIN:
        device.last_seen_at = now
        Device.objects.filter(pk=device.pk).update(last_seen_at=now)


def mark_all_seen(devices: QuerySet[Device]) -> None:
    now = timezone.now()
    if (due := devices.exclude(last_seen_at__gte=now - SEEN_WITHIN)).exists():
        due.update(last_seen_at=now)


@transaction.atomic
def revoke(devices: QuerySet[Device]) -> None:
    for device in devices:
        SignIn.objects.filter(session_key=device.session_key).delete()
        device.delete()
        end_codes(device.user_id)
        rights.tell_sockets(device.user_id)


@transaction.atomic
def end_codes(user_id: int) -> None:
    """A device that is shut out may have asked for one, as its way back in."""
    PairingCode.objects.filter(user=user_id).delete()
    codes_ended.send(None, user_id=user_id)
    make_durable()  # and with it the revocation or the new password, for which this is called
