"""Keeping an app's pages to the hosts that its sandbox may reach, although they run in a member's browser.

No one rule holds every way out, so there are four:

- The Content-Security-Policy holds what a page loads or sends.
- The app is shown only in a sandboxed frame, whose parent's policy holds where it navigates. See `frame.html`.
- The Connection-Allowlist holds WebRTC and early connections, in the browsers that have it. See `views.py`.
- The door passes on no redirect to elsewhere, and no header that asks for reports.
"""

import re
from dataclasses import dataclass

from adeproj.sandbox.network.hosts import covers
from cto.previews.addresses import Address

RawHeaders = list[tuple[bytes, bytes]]

_WITHIN_THE_APP = re.compile(r"/(?![/\\\x00-\x20])|[?#]|[^:/\\?#\x00-\x20]+(?:[/?#]|\Z)")
_ABSOLUTE = re.compile(r"(?:(?P<scheme>https?):)?//(?P<host>[a-z0-9.-]+)(?::(?P<port>[0-9]{1,5}))?(?:[/?#]|\Z)")
# A policy has no way to name an IPv6 address, or a name with an underscore.
_CAN_BE_NAMED = re.compile(r"(?:\*\.)?[a-z0-9.-]+(?::[0-9]+)?")
_DROPPED_DIRECTIVE = re.compile(r"(?:^|(?<=[;,]))\s*(?:report-uri|report-to|frame-ancestors)[^;,]*", re.IGNORECASE)


@dataclass(frozen=True)
class PageWall:
    address: Address
    allowed_hosts: tuple[str, ...] = ()
    """The project's, as `hosts.checked_host` gives them."""

    def headers(self) -> RawHeaders:
        """Return those that every response on the app's host needs, since a page can script any other page there."""
        hosts = [entry for entry in self.allowed_hosts if _CAN_BE_NAMED.fullmatch(entry)]
        own_sockets = self.address.origin.replace("http", "ws", 1)  # not every browser takes 'self' to include them
        sources = " ".join(f"{scheme}://{host}" for host in hosts for scheme in _schemes_for(host))
        policy = (
            f"default-src 'self' {own_sockets} data: blob: 'unsafe-inline' 'unsafe-eval' {sources}".rstrip(),
            # A page of an allowed host would be under that host's policy, and could pass anything on.
            "frame-src 'self' data: blob:",
            "object-src 'self' data: blob:",
            "form-action 'self'",
            f"frame-ancestors 'self' {self.address.frame_origin}",
        )
        patterns = "".join(f' "http{{s}}?://{host}"' for host in hosts)
        return [
            (b"content-security-policy", "; ".join(policy).encode()),  # beside the app's own, which also holds
            (b"connection-allowlist", f"(response-origin{patterns}); redirects=allow; webrtc=block".encode()),
            (b"x-dns-prefetch-control", b"off"),
            # Or a page could frame a reverse proxy's error page, which has none of these headers, and send from there.
            (b"cross-origin-embedder-policy", b"credentialless"),
            (b"cross-origin-opener-policy", b"same-origin"),
            (b"cross-origin-resource-policy", b"same-origin"),
            (b"origin-agent-cluster", b"?1"),  # or two previews could join up through document.domain
        ]

    def admits_redirect_to(self, location: str) -> bool:
        """Only plain spellings pass, since a browser finds a host in many an odd one."""
        if _WITHIN_THE_APP.match(location) or not location:
            return True
        if not (found := _ABSOLUTE.match(location.lower())):
            return False
        scheme = found["scheme"] or self.address.scheme
        port = int(found["port"] or (443 if scheme == "https" else 80))
        own_port = self.address.port or (443 if self.address.is_secure else 80)
        is_own = (found["host"], port) == (self.address.host, own_port)
        return is_own or any(covers(entry, found["host"], port) for entry in self.allowed_hosts)


def frame_headers(address: Address) -> RawHeaders:
    """Return those of the page that frames the app."""
    policy = (
        "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
        f"frame-src {address.origin}; frame-ancestors 'none'"
    )
    return [
        (b"content-security-policy", policy.encode()),
        (b"cross-origin-opener-policy", b"same-origin"),
        (b"origin-agent-cluster", b"?1"),
    ]


def fit_for_frame(policy: str) -> str:
    """Return an app's own policy, without what would send reports away or keep the app out of its frame."""
    return _DROPPED_DIRECTIVE.sub("", policy)


def _schemes_for(entry: str) -> tuple[str, ...]:
    """`http` and `ws` include their secure forms, but in Chromium only on the usual ports."""
    return ("http", "https", "ws", "wss") if ":" in entry else ("http", "ws")
