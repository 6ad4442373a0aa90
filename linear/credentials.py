"""A project's key or tokens: keeping them, renewing them, and giving them up."""

import re
import time
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from adeproj.accounts import vault
from adeproj.core.db import locks
from adeproj.core.db.durability import make_durable
from adeproj.core.errors import InvalidArgument
from adeproj.projects.access import Member
from adeproj.projects.topics import announce_project
from adeproj.walls import audit
from adeproj.walls.policy import locked_policy
from linear.api import documents, http, tokens
from linear.api.errors import LinearError, NotAccepted, NotConnected, Refused, Unreachable
from linear.api.shapes import Identity
from linear.models import Credential, OAuthClient, Setup, SignIn

NOT_CONNECTED = "This project is not connected to Linear. An owner can connect it under Linear, Settings."
ENDED = "Linear has ended this project's sign-in. An owner can connect it again."
NOT_REVOKED = "Its sign-in could not be revoked, so revoke it in Linear, under Security & access."
OVERTAKEN = "The project's connection was changed after this sign-in began."
RENEW_WITHIN = timedelta(minutes=2)
POLL_SECONDS = 0.1


def is_connected(project_id: UUID) -> bool:
    return Credential.objects.filter(project=project_id).exists()


def of_project(project_id: UUID) -> Credential:
    if not (credential := Credential.objects.filter(project=project_id).first()):
        raise NotConnected(NOT_CONNECTED)
    return credential


def authorization_of(credential: Credential) -> str:
    token = vault.unseal(credential.sealed_token)
    return f"Bearer {token}" if credential.is_oauth else token


def client_form(holder: OAuthClient) -> dict[str, str]:
    secret = holder.sealed_client_secret and vault.unseal(holder.sealed_client_secret)
    return {"client_id": holder.client_id, "client_secret": secret}


def save_key(owner: Member, key: str) -> None:
    if not re.fullmatch(r"[!-~]+", key):
        raise InvalidArgument("A Linear API key is one word, such as lin_api_….")
    try:
        _connect(owner, Credential(sealed_token=vault.seal(key)))
    except NotAccepted:
        raise InvalidArgument("Linear does not accept this key. Make one in Linear, under Security & access.") from None


def save_tokens(owner: Member, client: OAuthClient, granted: tokens.Tokens) -> None:
    _connect(owner, Credential(**client.client, **_stored(granted)))


def disconnect(owner: Member) -> None:
    _replace(owner, None)


def is_about_to_expire(credential: Credential) -> bool:
    return credential.expires_at is not None and credential.expires_at < timezone.now() + RENEW_WITHIN


def renewed(stale: Credential) -> Credential:
    """Return the project's credential with a new token.

    A refresh token works once. So one process spends it, and the others wait for what that one stores.
    """
    row = Credential.objects.filter(pk=stale.pk, sealed_token=stale.sealed_token)
    while row.exists():
        with locks.exclusive(f"linear-refresh:{stale.pk}", wait=False) as is_ours:
            if is_ours and row.exists():
                _refresh(stale, row)
        if not is_ours:
            time.sleep(POLL_SECONDS)
    return of_project(stale.project_id)


def _refresh(stale: Credential, row: QuerySet[Credential]) -> None:
    try:
        spent = vault.unseal(stale.sealed_refresh_token)
        granted = tokens.grant(grant_type="refresh_token", refresh_token=spent, **client_form(stale))
        with transaction.atomic():
            is_stored = row.update(**_stored(granted))
            make_durable()  # the old refresh token is spent
        if not is_stored:  # it was disconnected meanwhile
            holder = {"project_id": stale.project_id, "viewer_id": stale.viewer_id, **stale.client}
            _revoke(Credential(**holder, **_stored(granted)))
    except tokens.InvalidGrant:
        if row.delete()[0]:
            _say_farewell(stale.project_id, ENDED)
            raise NotConnected(ENDED) from None
    except Refused:
        raise
    except LinearError as unclear:  # what the caller wanted of Linear has surely not happened
        raise Unreachable(f"This project's sign-in could not be renewed. {unclear}") from None


def record_change(owner: Member, rule: str, outcome: str) -> None:
    about = {"kind": "setting", "rule": rule, "outcome": outcome, "payload_hash": audit.digest(outcome)}
    audit.record(owner.project.pk, owner.user.username, **about)
    announce_project(owner.project.pk)


def _stored(granted: tokens.Tokens) -> dict[str, object]:
    rotated = {"sealed_refresh_token": vault.seal(granted.refresh_token)} if granted.refresh_token else {}
    return {"sealed_token": vault.seal(granted.access_token), "expires_at": granted.expires_at, **rotated}


def _connect(owner: Member, credential: Credential) -> None:
    envelope = http.execute(authorization_of(credential), documents.IDENTITY, {})
    if envelope.errors:
        raise envelope.failure()
    identity = Identity.parse(envelope.data)
    credential.project = owner.project
    credential.viewer_id, credential.viewer_name = identity.viewer.id, identity.viewer.name
    credential.workspace_id, credential.workspace_name = identity.organization.id, identity.organization.name
    _replace(owner, credential)


def _replace(owner: Member, new: Credential | None) -> None:
    with transaction.atomic():
        locked_policy(owner.project.pk)
        rows = Credential.objects.filter(project=owner.project)
        old = rows.first()
        rows.delete()
        if new:
            new.save(force_insert=True)
        waiting = SignIn.objects.filter(project=owner.project, expires_at__gt=timezone.now())
        waiting.exclude(sealed_verifier="").update(sealed_verifier="", status=SignIn.Status.FAILED, problem=OVERTAKEN)
        _say_farewell(owner.project.pk, "")
        record_change(owner, "linear-credentials", "changed" if new else "removed")
    if old and old.is_oauth:
        _revoke(old)


def _revoke(old: Credential) -> None:
    # One person's two sign-ins to one application may share a grant, which revoking the old one would end.
    if Credential.objects.filter(project=old.project_id, client_id=old.client_id, viewer_id=old.viewer_id).exists():
        return
    try:
        for sealed in filter(None, (old.sealed_refresh_token, old.sealed_token)):
            tokens.revoke(vault.unseal(sealed))
    except (LinearError, vault.SealedElsewhere):
        _say_farewell(old.project_id, NOT_REVOKED)


def _say_farewell(project_id: UUID, words: str) -> None:
    Setup.objects.update_or_create(pk=project_id, defaults={"farewell": words})
    announce_project(project_id)
