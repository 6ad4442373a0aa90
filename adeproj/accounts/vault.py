"""Secrets at rest, encrypted under a key derived from the server's secret key."""

import base64
import logging
from collections.abc import Iterable
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from adeproj.accounts.models import Secret
from adeproj.core.errors import Refusal

logger = logging.getLogger(__name__)


class SealedElsewhere(Refusal):
    code = "wrong_secret_key"


def seal(value: str) -> str:
    return _cipher().encrypt(value.encode()).decode()


def unseal(ciphertext: str) -> str:
    try:
        return _cipher().decrypt(ciphertext).decode()
    except InvalidToken:
        raise SealedElsewhere("This was saved under another secret key. Restore that key to use it.") from None


def opens(ciphertext: str) -> bool:
    with suppress(SealedElsewhere):
        unseal(ciphertext)
        return True
    return False


def save_secret(name: str, value: str) -> None:
    Secret.objects.update_or_create(name=name, defaults={"ciphertext": seal(value)})


def delete_secret(name: str) -> None:
    Secret.objects.filter(name=name).delete()


def read_secrets(names: Iterable[str]) -> dict[str, str]:
    found = {}
    for secret in Secret.objects.filter(name__in=list(names)):
        try:
            found[secret.name] = unseal(secret.ciphertext)
        except SealedElsewhere:
            logger.warning("%s was saved under another secret key. Restore that key, or save it again.", secret.name)
    return found


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("adeproj.vault", "fernet", algorithm="sha256").digest()))
