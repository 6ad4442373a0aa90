import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from adeproj.accounts.models import SignInLink, Token, User
from adeproj.core.errors import Unauthenticated

SIGN_IN_LINK_LIFETIME = timedelta(hours=24)


def create_token(user: User) -> str:
    token = f"ade_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, digest=_digest(token))
    return token


def user_for_token(token: str) -> User:
    user = User.objects.filter(tokens__digest=_digest(token), is_active=True).first()
    if user is None:
        raise Unauthenticated("This token is not valid. Make one with `ade token create`.")
    return user


def create_sign_in_code(user: User) -> str:
    code = secrets.token_urlsafe(32)
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    SignInLink.objects.create(user=user, digest=_digest(code), expires_at=timezone.now() + SIGN_IN_LINK_LIFETIME)
    return code


def redeem_sign_in_code(code: str) -> User | None:
    link = SignInLink.objects.filter(digest=_digest(code), expires_at__gt=timezone.now(), user__is_active=True).first()
    # Of two racing requests, only one deletes the row.
    return link.user if link and SignInLink.objects.filter(pk=link.pk).delete()[0] else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
