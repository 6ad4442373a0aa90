"""Where browsers reach previews.

Cookies ignore ports, and a host can set cookies for its whole site. So each preview has a host name of its own, on
another site than the server's. A second name on the preview's site serves the page that frames the app.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings

from adeproj.core.address import server_url
from adeproj.core.errors import Conflict
from cto.previews.models import NAME_LENGTH

LOOPBACK = ("127.0.0.1", "localhost", "::1")
APP_PORT = 24680
"""The app's `$PORT`. Each sandbox has a network of its own, so all previews can use the same one."""
_EXAMPLE = "https://*.ade-previews.example"
_WILDCARD = re.compile(r"(?P<scheme>https?)://\*\.(?P<domain>[a-z0-9-]+(?:\.[a-z0-9-]+)*)(?::(?P<port>[0-9]{1,5}))?")
_HOST = re.compile(
    rf"(?P<host>(?:view\.)?(?P<name>[0-9a-f]{{{NAME_LENGTH}}})(?:-view)?\.[a-z0-9.-]+)(?::(?P<port>[0-9]{{1,5}}))?"
)


@dataclass(frozen=True)
class Address:
    """One preview's origin."""

    scheme: str
    name: str
    domain: str
    port: int | None

    @property
    def host(self) -> str:
        return f"{self.name}.{self.domain}"

    @property
    def frame_host(self) -> str:
        """It is on the app's site, or the app would get no cookies. A wildcard certificate covers only one label."""
        return f"view.{self.host}" if self.domain == "localhost" else f"{self.name}-view.{self.domain}"

    @property
    def origin(self) -> str:
        return self._origin_of(self.host)

    @property
    def frame_origin(self) -> str:
        return self._origin_of(self.frame_host)

    @property
    def is_secure(self) -> bool:
        return self.scheme == "https"

    @property
    def origin_for_app(self) -> str:
        """Where the app is told that it is. Development servers refuse a host name that is not a local one."""
        is_local = self.domain == "localhost" and not self.is_secure
        return self.origin if is_local else f"http://localhost:{APP_PORT}"

    def _origin_of(self, host: str) -> str:
        usual_port = 443 if self.is_secure else 80
        port = "" if self.port in (None, usual_port) else f":{self.port}"
        return f"{self.scheme}://{host}{port}"


def address_of(name: str, *, server_port: int | None = None) -> Address:
    """Return a preview's address, or refuse with the reason why this server can't serve previews safely.

    `server_port` is the port on which the browser has reached the server, which differs behind a tunnel.
    """
    server = urlsplit(server_url())
    if settings.PREVIEW_URL:
        return _configured(name, server.scheme, server.hostname or "")
    if server.scheme == "http" and server.hostname in LOOPBACK:
        return Address("http", name, "localhost", server_port or server.port)
    raise Conflict(
        f"Previews need a domain of their own on this server. An admin can set ADE_PREVIEW_URL, such as {_EXAMPLE}."
    )


def address_in(host: str) -> Address | None:
    """Return the preview's address that a Host header names, if it names one."""
    if not (found := _HOST.fullmatch(host.lower())):
        return None
    with suppress(Conflict):
        address = address_of(found["name"], server_port=int(found["port"] or 80))
        if found["host"] in (address.host, address.frame_host):
            return address
    return None


def _configured(name: str, server_scheme: str, server_host: str) -> Address:
    found = _WILDCARD.fullmatch(settings.PREVIEW_URL.lower())
    if not found or not ("." in found["domain"] or found["domain"] == "localhost"):
        raise Conflict(f"ADE_PREVIEW_URL must be a wildcard address, such as {_EXAMPLE}.")
    address = Address(found["scheme"], name, found["domain"], int(found["port"]) if found["port"] else None)
    # Over plain HTTP, a browser does not say which page a request comes from, unless the host is local.
    if not (address.is_secure or address.domain == "localhost"):
        raise Conflict("ADE_PREVIEW_URL must begin with https://, or one preview could read another.")
    if not (server_scheme == "https" or server_host in LOOPBACK):
        raise Conflict("Previews need ADE_PUBLIC_URL to begin with https://.")
    site = _site_of(address.domain)
    if address.domain != "localhost" and site == _site_of(server_host):
        raise Conflict(
            f"ADE_PREVIEW_URL and the server's own address both end in {site}, so an app could overwrite the server's "
            "cookies. An admin can give previews a separate domain."
        )
    return address


def _site_of(host: str) -> str:
    """Return the last two labels. That takes all of co.uk for one site, which refuses too much and never too little."""
    return ".".join(host.rstrip(".").split(".")[-2:])
