"""A plain-text email."""

import json
import re
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Annotated, Literal
from urllib.parse import unquote, urlsplit

from django.conf import settings
from pydantic import AfterValidator, Field, StringConstraints

from adeproj.core.text import shorten
from adeproj.walls.acts.base import Act, NotSent
from adeproj.walls.acts.cards import Card, rows_of
from adeproj.walls.models import Policy

Security = Literal["plain", "starttls", "tls"]
SCHEMES: dict[str, tuple[Security, int]] = {"smtp": ("plain", 25), "smtp+tls": ("starttls", 587), "smtps": ("tls", 465)}
# Narrower than the standard, whose quotes, comments and routes can make an address go elsewhere than it reads.
_ADDRESS = re.compile(r"[a-z0-9_+'=#&-]+(\.[a-z0-9_+'=#&-]+)*@[a-z0-9-]+(\.[a-z0-9-]+)*")
# Outside quotes, an @ in the name may be a second recipient.
_NAMED = re.compile(r'(?:"([^"\r\n]*)" *|([^"<>@\r\n]*))<([^<>]*)>')


def _name_and_address(text: str) -> tuple[str, str]:
    """Read `name@example.com` or `Name <name@example.com>`."""
    named = _NAMED.fullmatch(text.strip())
    name = (named[1] or named[2] or "") if named else ""
    address = (named[3] if named else text).strip()
    if not (address.isascii() and _ADDRESS.fullmatch(address.lower()) and len(address) <= 254):
        raise ValueError("must be one plain address in ASCII, such as name@example.com or Name <name@example.com>")
    return name.strip(), address.lower()


def _address(text: str) -> str:
    """Return a recipient's address alone, so that no name can disguise where an email goes."""
    return _name_and_address(text)[1]


def _single_line(text: str) -> str:
    if len(text.splitlines()) > 1:
        raise ValueError("must be a single line")
    return text


def _unix_line_ends(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


Recipients = Annotated[list[Annotated[str, AfterValidator(_address)]], AfterValidator(lambda to: sorted(set(to)))]
Trimmed = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Email(Act):
    kind = "email"
    editable = MappingProxyType({"to": "To", "subject": "Subject", "body": "Body"})

    to: Recipients = Field(min_length=1, max_length=50)
    subject: Annotated[Trimmed, StringConstraints(max_length=250), AfterValidator(_single_line)]
    body: Annotated[Trimmed, StringConstraints(max_length=100_000), AfterValidator(_unix_line_ends)]

    def card(self) -> Card:
        to = ", ".join(self.to)
        rows = rows_of({"To": to, "Subject": self.subject})
        return Card(name="Email", icon="mail", headline=f"{self.subject} → {to}", rows=rows, body="body")

    def summary(self) -> str:
        return f"email to {shorten(', '.join(self.to), 120)} about {json.dumps(self.subject, ensure_ascii=False)}"

    def check(self, policy: Policy) -> None:
        mail_server()


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: Security
    user: str
    password: str = field(repr=False)
    from_address: str
    from_name: str


def mail_server() -> MailServer:
    if not settings.EMAIL_URL:
        raise NotSent("This server can't send email. An admin can start it with EMAIL_URL set.")
    try:
        url = urlsplit(settings.EMAIL_URL)
        security, usual_port = SCHEMES[url.scheme]
        host, port, user = url.hostname or "", url.port or usual_port, unquote(url.username or "")
    except (ValueError, KeyError):
        host = ""
    if not host:
        raise NotSent(f"EMAIL_URL must be SCHEME://USER:PASSWORD@HOST:PORT, with a scheme from {', '.join(SCHEMES)}.")
    try:
        from_name, from_address = _name_and_address(
            settings.EMAIL_FROM or (user if "@" in user else "adeproj@localhost")
        )
    except ValueError as error:
        raise NotSent(f"EMAIL_FROM {error}.") from None
    return MailServer(host, port, security, user, unquote(url.password or ""), from_address, from_name)
