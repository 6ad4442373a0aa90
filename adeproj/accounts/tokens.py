import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from adeproj.accounts.devices import mark_seen
from adeproj.accounts.models import Device, SignInLink, User
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import Unauthenticated

SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


def create_token(user: User, name: str = "") -> str:
    return issue(Device(user=user, name=name))


def issue(device: Device) -> str:
    """Saves the device, and gives its secret. Only the hash of that is kept."""
    token = f"ade_{secrets.token_urlsafe(32)}"
    device.digest = digest_of(token)
    device.save()
    return token


def device_for_token(token: str) -> Device:
    device = Device.objects.filter(digest=digest_of(token), user__is_active=True).select_related("user").first()
    if device is None:
        raise Unauthenticated("This token is not valid. Make one with `ade token create`.")
    mark_seen(device)
    return device


def user_for_token(token: str) -> User:
    return device_for_token(token).user


def create_sign_in_code(user: User) -> str:
    code = secrets.token_urlsafe(32)
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    SignInLink.objects.create(user=user, digest=digest_of(code), expires_at=timezone.now() + SIGN_IN_LINK_LIFETIME)
    return code


def find_sign_in_link(code: str) -> SignInLink | None:
    return SignInLink.objects.filter(
        digest=digest_of(code), expires_at__gt=timezone.now(), user__is_active=True
    ).first()


@transaction.atomic
def redeem_sign_in_code(code: str) -> User | None:
    link = find_sign_in_link(code)
    # Of two racing requests, only one deletes the row.
    if not (link and SignInLink.objects.filter(pk=link.pk).delete()[0]):
        return None
    make_durable()
    return link.user


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
