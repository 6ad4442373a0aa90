"""A message for the project's chat channel, sent to its webhook."""

import json
from types import MappingProxyType
from typing import Annotated, Self
from urllib.parse import urlsplit

from django.utils.crypto import salted_hmac
from pydantic import StringConstraints

from adeproj.accounts import vault
from adeproj.core.text import shorten
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, rows_of
from adeproj.walls.models import Policy

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]


class Message(Act):
    kind = "message"
    editable = MappingProxyType({"text": "Text"})

    to: str
    text: Text
    webhook: str
    """A fingerprint of its secret address, so that a yes does not carry over to another."""

    @classmethod
    def of(cls, text: str, policy: Policy) -> Self:
        return cls.parse({"to": destination(policy), "text": text, "webhook": _fingerprint(policy)})

    def card(self) -> Card:
        rows = rows_of({"To": self.to})
        return Card(name="Channel message", icon="chat", headline=f"{self.text} → {self.to}", rows=rows, body="text")

    def summary(self) -> str:
        return f"message to {self.to}, {json.dumps(shorten(self.text, 80), ensure_ascii=False)}"

    def check(self, policy: Policy) -> None:
        if self.webhook != _fingerprint(policy):
            raise NotSent("The webhook was changed after this was drafted. Deny it, and ask for a new draft.")


def webhook_url(policy: Policy) -> str:
    if not policy.sealed_webhook:
        raise NotSent("This project has no webhook. An owner can add one under Settings, Walls.")
    return vault.unseal(policy.sealed_webhook)


def destination(policy: Policy) -> str:
    return f"{policy.webhook_label} at {urlsplit(webhook_url(policy)).hostname}"


def _fingerprint(policy: Policy) -> str:
    return salted_hmac("adeproj.webhook", webhook_url(policy), algorithm="sha256").hexdigest()[:16]
