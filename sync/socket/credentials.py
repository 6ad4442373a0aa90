"""Who is behind a socket. It is asked again and again, since a socket outlives tokens, sign-ins and rights."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest

from adeproj.accounts import pairing
from adeproj.accounts.models import Device, User
from adeproj.accounts.tokens import device_for_token, digest_of, user_for_token
from adeproj.core.errors import Unauthenticated
from sync.origin import origin_of
from sync.protocol.from_client import Credential, PairingRequest
from sync.protocol.from_server import PairingResult
from sync.socket.access import Holder

Identify = Callable[[], User]
"""The user as the database has them now. Raises `Unauthenticated`."""


def identifier(credential: Credential, scope: Mapping[str, Any]) -> Identify:
    if credential.kind == "bootstrap":
        return partial(user_for_token, credential.token)
    if credential.kind == "paired":
        return partial(_user_for_app, credential)
    return partial(user_for_cookie, scope["session"].session_key if origin_of(scope) == "own" else None)


def holder_of(credential: Credential, scope: Mapping[str, Any], user: User) -> Holder:
    if credential.kind == "bootstrap":
        return Holder(user.pk, token_digest=digest_of(credential.token))
    if credential.kind == "paired":
        return Holder(user.pk, token_digest=digest_of(credential.secret))
    return Holder(user.pk, session_key=scope["session"].session_key)


def pair(request: PairingRequest, address: str) -> PairingResult:
    user = pairing.redeem(request.code, address)
    device, secret = pairing.pair_app(user, request.peer.device_id, request.peer.device_name or "An app")
    return PairingResult(ok=True, device_id=_public_id(device), secret=secret)


def _public_id(device: Device) -> str:
    return device.peer_id or str(device.pk)


def _user_for_app(credential: Credential) -> User:
    with suppress(Unauthenticated):
        if _public_id(device := device_for_token(credential.secret)) == credential.device_id:
            return device.user
    raise Unauthenticated("This device is not paired, or was revoked. Pair it again.")


def user_for_cookie(session_key: str | None) -> User:
    """Return who is signed in under a session's key now, or refuse."""
    request = HttpRequest()
    request.session = SessionStore(session_key)
    user = auth.get_user(request)
    if not isinstance(user, User):
        raise Unauthenticated("This browser is not signed in.")
    return user
