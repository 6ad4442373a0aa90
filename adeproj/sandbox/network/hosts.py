"""The entries of an allowlist: `host`, `*.host` or `host:port`."""

import ipaddress
import re
from contextlib import suppress

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten

WEB_PORTS = (80, 443)
LONGEST_NAME = 253
_ENTRY = re.compile(r"(?P<wildcard>\*\.)?(?P<host>\[[0-9a-f:.]+\]|[^\s:\[\]]+)(?::(?P<port>[0-9]{1,5}))?")
# Resolvers read a name that ends in a number as an address.
_NAME = re.compile(r"((?!-)[a-z0-9_-]{1,63}(?<!-)\.)*(?![0-9]+$|0x[0-9a-f]*$|-)[a-z0-9_-]{1,63}(?<!-)")
_ENDS_IN_IPV4 = [ipaddress.IPv6Network(network) for network in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


def checked_host(entry: str) -> str:
    """The entry as it is stored and compared."""
    found = _ENTRY.fullmatch(entry.strip().lower())
    host = found and _checked_name(found["host"], may_be_address=not found["wildcard"])
    if not (found and host) or not 0 < int(found["port"] or 1) < 65536:
        raise InvalidArgument(
            f"{shorten(entry, 80)!r} is not a host. Write it as example.com, *.example.com or example.com:8443."
        )
    return f"{found['wildcard'] or ''}{host}" + (f":{int(found['port'])}" if found["port"] else "")


def covers(entry: str, host: str, port: int) -> bool:
    """`*.example.com` covers every name below example.com, but not that name itself."""
    found = _ENTRY.fullmatch(entry)
    if not found or port not in ([int(found["port"])] if found["port"] else WEB_PORTS):
        return False
    return host.endswith(f".{found['host']}") if found["wildcard"] else host == found["host"].strip("[]")


def names_one_port(entry: str) -> bool:
    """Whether it is a `host:port` with no wildcard."""
    found = _ENTRY.fullmatch(entry)
    return bool(found and found["port"] and not found["wildcard"])


def is_global(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        wraps_ipv4 = any(ip in network for network in _ENDS_IN_IPV4)
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if wraps_ipv4 else ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def is_plainly_private(entry: str) -> bool:
    """With no name looked up."""
    host = (_ENTRY.fullmatch(entry) or {"host": ""})["host"].strip("[]")
    with suppress(ValueError):
        return not is_global(host)
    return host == "localhost"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _checked_name(host: str, *, may_be_address: bool) -> str | None:
    with suppress(ValueError):
        if may_be_address:
            return f"[{ipaddress.IPv6Address(host[1:-1])}]" if host[0] == "[" else str(ipaddress.IPv4Address(host))
    with suppress(UnicodeError):
        name = host.removesuffix(".").encode("idna").decode()
        if len(name) <= LONGEST_NAME and _NAME.fullmatch(name):
            return name
    return None
