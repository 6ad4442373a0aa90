"""Six digits, shown on a device that is signed in, which let another one in."""

import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from adeproj.accounts import devices, tokens
from adeproj.accounts.models import Device, PairingCode, User, WrongPairingCode
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import Refusal

LIFETIME = LOCKOUT = timedelta(minutes=10)
WRONG_FROM_ONE_ADDRESS = 5
WRONG_IN_ALL = 25
"""A guesser may have many addresses, and there are only a million codes."""


class WrongCode(Refusal):
    code = "invalid_code"
    status = 403


class LockedOut(Refusal):
    code = "locked_out"
    status = 429


def start(user: User) -> tuple[str, datetime]:
    """A code, and when it expires. It replaces the user's last one."""
    now = timezone.now()
    PairingCode.objects.filter(expires_at__lte=now).delete()
    while PairingCode.objects.filter(digest=tokens.digest_of(code := f"{secrets.randbelow(10**6):06}")).exists():
        pass
    fields = {"digest": tokens.digest_of(code), "expires_at": now + LIFETIME}
    PairingCode.objects.update_or_create(user=user, defaults=fields)
    return code, now + LIFETIME


def redeem(code: str, address: str) -> User:
    """Call it outside a transaction, since a refusal must not undo the count."""
    now = timezone.now()
    WrongPairingCode.objects.filter(tried_at__lt=now - LOCKOUT).delete()
    # Counted as wrong before it is looked at, so that guesses sent all at once gain nothing.
    attempt = WrongPairingCode.objects.create(address=address[:64])
    tries = WrongPairingCode.objects.values_list("address", flat=True)
    if len(tries) > WRONG_IN_ALL or list(tries).count(attempt.address) > WRONG_FROM_ONE_ADDRESS:
        attempt.delete()
        raise LockedOut("There were too many wrong codes. Try again in 10 minutes.")
    digest = tokens.digest_of("".join(code.replace("-", " ").split()))
    live = PairingCode.objects.filter(digest=digest, expires_at__gt=now, user__is_active=True)
    found = live.select_related("user").first()
    with transaction.atomic():
        if not (found and live.delete()[0]):
            raise WrongCode("This code is wrong, has expired or has been used.")
        attempt.delete()
        make_durable()
    return found.user


@transaction.atomic
def pair_app(user: User, peer_id: str, name: str) -> tuple[Device, str]:
    """The device and its secret. An app that pairs again loses its old one."""
    if peer_id:
        devices.revoke(user.devices.filter(peer_id=peer_id))
    device = Device(user=user, kind=Device.Kind.PHONE, name=name, peer_id=peer_id)
    return device, tokens.issue(device)
