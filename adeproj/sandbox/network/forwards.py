"""The addresses at which a sandbox's relay listens, for programs that use no proxy."""

import ipaddress
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from adeproj.sandbox.network import hosts
from adeproj.sandbox.probe import system_program

LOOPBACK = "127.0.0.1"
FIRST_UNPRIVILEGED_PORT = 1024
HOSTS_FILE = Path("/etc/hosts")
_NAMED = ipaddress.IPv4Address("127.0.1.10")
# bubblewrap's own network has only the loopback's addresses, and no right to listen on a low port.
_OWN_NETWORK = """
ip=$1 setpriv=$2 addresses=$3
shift 3
"$ip" link set lo up && echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start || exit 1
for address in $addresses; do "$ip" address add "$address" dev lo || exit 1; done
exec "$setpriv" --ambient-caps=-all --inh-caps=-all "$@"
"""


@dataclass(frozen=True, order=True)
class Forward:
    address: str
    port: int
    socket: Path
    """The Unix socket within the sandbox to which each connection is carried."""
    tunnel_to: str = ""
    """The `host:port` for which the proxy behind that socket is asked first."""
    name: str = ""
    """The host name that leads to `address`."""

    @property
    def needs_own_network(self) -> bool:
        return self.port < FIRST_UNPRIVILEGED_PORT or not hosts.is_loopback(self.address)


def to_listed(entries: Iterable[str], proxy: Path) -> list[Forward]:
    """Return a forward for each `host:port` that this machine can give one."""
    forwards, names = [], dict[str, str]()
    for entry in sorted(entries):
        host, _, port = entry.rpartition(":")
        host = host.strip("[]")
        if hosts.is_loopback(host):
            forwards.append(Forward(host if host.startswith("127.") else LOOPBACK, int(port), proxy, entry))
        elif _is_address(host):
            forwards.append(Forward(host, int(port), proxy, entry))
        else:
            address = names.setdefault(host, str(_NAMED + len(names)))
            forwards.append(Forward(address, int(port), proxy, entry, name=host))
    return [each for each in forwards if not each.needs_own_network or _can_make_a_network()]


def as_argument(forwards: Iterable[Forward]) -> str:
    """In the form that `relay` reads."""
    return ";".join(f"{each.address},{each.port},{each.socket},{each.tunnel_to}" for each in forwards)


def hosts_file(forwards: Iterable[Forward]) -> str:
    """Return the sandbox's `/etc/hosts`, or nothing if the machine's own will do."""
    lines = sorted({f"{each.address} {each.name}\n" for each in forwards if each.name})
    return "".join([*lines, HOSTS_FILE.read_text(errors="replace")]) if lines else ""


def network_for(forwards: Sequence[Forward]) -> list[str]:
    """Return the command that makes their network and then runs its arguments, or nothing if they need none."""
    if not any(each.needs_own_network for each in forwards):
        return []
    return _network({each.address for each in forwards if not hosts.is_loopback(each.address)})


def _network(addresses: set[str]) -> list[str]:
    unshare, ip, setpriv = (system_program(name) or name for name in ("unshare", "ip", "setpriv"))
    isolate = [unshare, "--user", "--map-current-user", "--keep-caps", "--net"]
    return [*isolate, "/bin/sh", "-c", _OWN_NETWORK, "sh", ip, setpriv, " ".join(sorted(addresses))]


@cache
def _can_make_a_network() -> bool:
    with suppress(OSError):
        return not subprocess.run([*_network(set()), "/bin/true"], capture_output=True, check=False).returncode
    return False


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return False
