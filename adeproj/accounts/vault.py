"""Secrets at rest, encrypted under a key derived from the server's secret key."""

import base64
import logging
from collections.abc import Iterable

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from adeproj.accounts.models import Secret

logger = logging.getLogger(__name__)


def save_secret(name: str, value: str) -> None:
    Secret.objects.update_or_create(name=name, defaults={"ciphertext": _cipher().encrypt(value.encode()).decode()})


def delete_secret(name: str) -> None:
    Secret.objects.filter(name=name).delete()


def read_secrets(names: Iterable[str]) -> dict[str, str]:
    found = {}
    for secret in Secret.objects.filter(name__in=list(names)):
        try:
            found[secret.name] = _cipher().decrypt(secret.ciphertext).decode()
        except InvalidToken:
            logger.warning("%s was saved under another secret key. Restore that key, or save it again.", secret.name)
    return found


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("adeproj.vault", "fernet", algorithm="sha256").digest()))
