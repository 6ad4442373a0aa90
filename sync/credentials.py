"""Who is behind a socket. It is asked again and again, since a socket outlives tokens, sign-ins and rights."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest

from adeproj.accounts.models import User
from adeproj.accounts.tokens import user_for_token
from adeproj.core.errors import Unauthenticated
from sync.frames import Credential
from sync.origin import origin_of

Identify = Callable[[], User]
"""The user as the database has them now. Raises `Unauthenticated`."""


def identifier(credential: Credential, scope: Mapping[str, Any]) -> Identify:
    if credential.kind == "bootstrap":
        return partial(user_for_token, credential.token)
    return partial(_user_for_cookie, scope["session"].session_key if origin_of(scope) == "own" else None)


def _user_for_cookie(session_key: str | None) -> User:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    user = auth.get_user(request)
    if not isinstance(user, User):
        raise Unauthenticated("This browser is not signed in.")
    return user
