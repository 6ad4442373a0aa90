"""Signing in to Linear with PKCE. The verifier never leaves this server, but to Linear."""

import base64
import hashlib
import secrets
from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.accounts import vault
from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.address import server_url
from adeproj.core.errors import Conflict, InvalidArgument, NotFound, Refusal
from adeproj.core.text import shorten, storable
from adeproj.projects.access import Member, admit
from adeproj.projects.topics import announce_project
from linear import credentials
from linear.api import tokens
from linear.models import Setup, SignIn

LIFETIME = timedelta(minutes=10)
CALLBACK_PATH = "/oauth/callback"
UNKNOWN = "This answer belongs to no sign-in that you began here. Start again under Linear, Settings."


def server_callback() -> str:
    return f"{server_url()}{CALLBACK_PATH}"


def start(owner: Member, redirect_uri: str) -> tuple[SignIn, str]:
    """With the address at which the owner consents."""
    if not (setup := Setup.of(owner.project.pk)).client_id:
        raise Conflict("This project has no OAuth client. Set one under Linear, Settings, or use an API key.")
    state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(64)
    SignIn.objects.filter(expires_at__lt=timezone.now() - timedelta(days=1)).delete()
    sign_in = SignIn.objects.create(
        **setup.client,
        project=owner.project,
        user=owner.user,
        state_hash=_hash_of(state),
        sealed_verifier=vault.seal(verifier),
        redirect_uri=redirect_uri,
        expires_at=timezone.now() + LIFETIME,
    )
    url = tokens.authorize_url(
        client_id=setup.client_id, redirect_uri=redirect_uri, state=state, code_challenge=_hash_of(verifier)
    )
    return sign_in, url


def find(owner: Member, key: UUID) -> SignIn:
    if not (sign_in := begun_by(owner.user).filter(pk=key, project=owner.project).first()):
        raise NotFound("You have begun no such sign-in.")
    return sign_in


def begun_by(user: User) -> QuerySet[SignIn]:
    return SignIn.objects.filter(user=user)


def awaited_at(redirect_uri: str) -> QuerySet[SignIn]:
    return SignIn.objects.filter(redirect_uri=redirect_uri, status=SignIn.Status.PENDING, expires_at__gt=timezone.now())


def status_of(sign_in: SignIn) -> SignIn.Status:
    ran_out = sign_in.status == SignIn.Status.PENDING and sign_in.expires_at <= timezone.now()
    return SignIn.Status.EXPIRED if ran_out else SignIn.Status(sign_in.status)


def finish(among: QuerySet[SignIn], answer: Mapping[str, str]) -> SignIn:
    """With Linear's `state`, and its `code` or `error`. A wrong state changes nothing."""
    if not (sign_in := among.filter(state_hash=_hash_of(answer.get("state", ""))).first()):
        raise InvalidArgument(UNKNOWN)
    if (status := status_of(sign_in)) == SignIn.Status.COMPLETED:
        return sign_in
    row = SignIn.objects.filter(pk=sign_in.pk)
    if status == SignIn.Status.EXPIRED:
        raise Conflict("This sign-in took more than ten minutes. Start again.")
    if not row.exclude(sealed_verifier="").update(sealed_verifier=""):
        raise Conflict(sign_in.problem or "This sign-in has been answered already.")
    try:
        _redeem(sign_in, answer)
        row.update(status=SignIn.Status.COMPLETED)
    except Refusal as refusal:
        row.update(status=SignIn.Status.FAILED, problem=storable(str(refusal)))
        raise
    finally:
        announce_project(sign_in.project_id)
    return sign_in


def _redeem(sign_in: SignIn, answer: Mapping[str, str]) -> None:
    if not (code := answer.get("code")):
        raise Conflict(f"Linear gave no access ({shorten(answer.get('error', 'no code'), 100)}).")
    owner = admit(sign_in.user, sign_in.project_id, Role.OWNER)
    granted = tokens.grant(
        grant_type="authorization_code",
        code=code,
        code_verifier=vault.unseal(sign_in.sealed_verifier),
        redirect_uri=sign_in.redirect_uri,
        **credentials.client_form(sign_in),
    )
    credentials.save_tokens(owner, sign_in, granted)


def _hash_of(secret: str) -> str:
    """As PKCE's S256."""
    return base64.urlsafe_b64encode(hashlib.sha256(secret.encode()).digest()).decode().rstrip("=")
