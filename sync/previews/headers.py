"""Which headers pass between a browser and an app, and how they are changed on the way."""

import re
from collections.abc import Iterable

from django.conf import settings

from adeproj.core.text import shorten
from cto.previews.addresses import APP_PORT, Address
from sync.previews.page_wall import PageWall, RawHeaders, fit_for_frame
from sync.previews.upstream import BadGateway

COOKIE = "ade_preview"
_OF_ONE_CONNECTION = (
    *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"),
    *("proxy-.*", "sec-websocket-.*"),
)
# What a reverse proxy adds may identify the visitor, or be their credential for that proxy.
_NOT_FOR_APP = re.compile(
    "|".join((*_OF_ONE_CONNECTION, "host", "cookie", "content-length", "forwarded", "x-forwarded-.*", "x-real-ip"))
)
_NOT_FOR_BROWSER = re.compile(
    "|".join(
        (
            *_OF_ONE_CONNECTION,
            *("cross-origin-.*", "origin-agent-cluster", "access-control-.*"),
            *("connection-allowlist.*", "x-dns-prefetch-control", "x-frame-options"),
            # With these, the browser itself would make requests to where the app says.
            *("reporting-endpoints", "attribution-reporting-.*", "speculation-rules", "sec(?:ure)?-session-.*"),
            # These would outlast the preview, or reach beyond its host.
            *("alt-svc", "clear-site-data", "nel", "report-to", "strict-transport-security"),
            # These give orders to a reverse proxy or a CDN.
            *("x-accel-.*", "x-sendfile", "surrogate-control", ".*cdn-cache-control"),
            *("cache-control", "content-length"),  # the door writes these itself
        )
    )
)
_TOKEN = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_APPS_OWN_ORIGIN = re.compile(
    rf"^https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):{APP_PORT}(?=[/?#]|$)", re.IGNORECASE
)


def entry_cookie(address: Address, value: str) -> bytes:
    """Return the Set-Cookie header that lets a browser in. The app's scripts can neither read nor replace it."""
    secure = "; Secure" if address.is_secure else ""
    return f"{_cookie_name(address)}={value}; Path=/; HttpOnly; SameSite=Lax{secure}".encode()


def entry_cookies_in(address: Address, headers: RawHeaders) -> list[str]:
    """Return each value of that cookie. A script can add one under another path, which must not hide the real one."""
    prefix = f"{_cookie_name(address)}="
    return [pair.removeprefix(prefix) for pair in _cookies_in(headers) if pair.startswith(prefix)][-20:]


def for_app(address: Address, headers: RawHeaders) -> list[tuple[str, str]]:
    """Return a request's headers as the app gets them."""
    passed = [("Host", address.origin_for_app.partition("://")[2])]
    for raw_name, raw_value in headers:
        name = raw_name.decode("latin-1")
        value = raw_value.decode(errors="replace")
        if name in ("origin", "referer") and f"{value}/".startswith(f"{address.origin}/"):
            value = address.origin_for_app + value.removeprefix(address.origin)
        if not _NOT_FOR_APP.fullmatch(name):
            passed.append((name, value))
    if cookies := [pair for pair in _cookies_in(headers) if not _is_the_servers(pair)]:
        passed.append(("Cookie", "; ".join(cookies)))
    return passed


def for_browser(wall: PageWall, status: int, headers: Iterable[tuple[bytes, bytes]]) -> RawHeaders:
    """Return a response's headers as the browser gets them, or refuse a redirect that leads out."""
    passed: RawHeaders = []
    may_be_stored = True
    for raw_name, raw_value in headers:
        name = raw_name.decode("latin-1").lower()
        value = raw_value.decode("latin-1")
        if name == "cache-control" and "no-store" in value.lower():
            may_be_stored = False
        if _NOT_FOR_BROWSER.fullmatch(name) or not _TOKEN.fullmatch(name):
            continue
        if name == "set-cookie":
            if _is_the_servers(value):
                continue
            value = _for_this_host_only(value)
        elif name in ("location", "content-location"):
            value = _APPS_OWN_ORIGIN.sub(wall.address.origin, value)
            if name == "location" and 300 <= status < 400 and not wall.admits_redirect_to(value):
                raise BadGateway(f"The app redirects to {shorten(value, 200)}, which this project does not allow.")
        elif name.startswith("content-security-policy"):
            value = fit_for_frame(value)
        passed.append((name.encode(), value.encode("latin-1")))
    # A copy that is used without asking would escape the checks, that for a service worker included.
    caching = b"private, no-cache" if may_be_stored else b"no-store"
    return [*passed, (b"cache-control", caching), *wall.headers()]


def _cookie_name(address: Address) -> str:
    """With that prefix, no other preview of the domain can set it. The prefix needs HTTPS."""
    return f"__Host-{COOKIE}" if address.is_secure else COOKIE


def _cookies_in(headers: RawHeaders) -> list[str]:
    lines = (value.decode(errors="replace") for name, value in headers if name == b"cookie")
    return [pair.strip() for line in lines for pair in line.split(";") if pair.strip()]


def _is_the_servers(cookie: str) -> bool:
    # A browser sends a cookie that has no name as its bare value, so "=a=b" comes back as "a=b".
    name = cookie.lstrip("= \t").partition("=")[0].strip()
    return name in (COOKIE, f"__Host-{COOKIE}", settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)


def _for_this_host_only(cookie: str) -> str:
    pair, *attributes = cookie.split(";")
    kept = (each for each in attributes if each.partition("=")[0].strip().lower() != "domain")
    return ";".join([pair, *kept])
