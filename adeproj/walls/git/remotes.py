"""The repository governor: which repositories are a project's own."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from adeproj.projects.git import GitError, unconfined_git
from adeproj.walls.git import ssh_hosts

_SCP_FORM = re.compile(r"(?:[^@/:]+@)?(?P<host>[^@/:]+):(?!//|:)(?P<path>.+)")
_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
_USUAL_PORTS = (None, 22, 80, 443, 9418)
_PASSWORD = re.compile(r"^(https?://)[^/]*@|^(\w+://[^/:@]*):[^/]*(?=@)")


def without_credentials(url: str) -> str:
    """Over HTTP, even the user's name may be a token."""
    return _PASSWORD.sub(lambda found: found[1] or found[2], url)


def local_folder(url: str, start: Path) -> Path | None:
    if url.startswith("file://"):
        return Path(urlsplit(url).path).resolve()
    return None if "://" in url or "::" in url or _SCP_FORM.fullmatch(url) else (start / url).resolve()


def identity(url: str, start: Path, *, resolving: bool = False) -> str:
    """Return what is the same for every spelling of one repository's address.

    With `resolving`, the host of an SSH address is the one that ssh would connect to.
    """
    if folder := local_folder(url, start):
        return str(folder)
    if short := _SCP_FORM.fullmatch(url):
        scheme, host, port, path = "ssh", short["host"], None, short["path"]
    else:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            return url
        if parts.query or parts.fragment or "\\" in url or not parts.hostname:
            return url
        scheme, host, path = parts.scheme, parts.hostname, parts.path
    if resolving and scheme in _SSH_SCHEMES:
        host, port = ssh_hosts.resolve(host, port)
    place = host if port in _USUAL_PORTS else f"{host}:{port}"
    return f"{place}/{path.strip('/').removesuffix('.git')}".lower()


def identities(url: str, start: Path) -> Iterator[str]:
    """Yield an address's identity as it is written, and then as ssh resolves it, which takes longer."""
    yield identity(url, start)
    yield identity(url, start, resolving=True)


def is_own(url: str, own: Iterable[str], start: Path) -> bool:
    own = list(own)
    if identity(url, start) in {identity(each, start) for each in own}:
        return True
    return not {name for each in own for name in identities(each, start)}.isdisjoint(identities(url, start))


def configured(folder: Path) -> dict[str, str]:
    """Where each of a checkout's remotes pushes to first, after git's own rewriting."""
    try:
        listed = re.findall(r"(?m)^([^\t\n]+)\t(.+) \(push\)$", unconfined_git(folder, "remote", "--verbose"))
    except GitError:  # its folder is gone
        return {}
    return dict(sorted(dict(reversed(listed)).items()))


def recorded_form(url: str, start: Path) -> str:
    return str(local_folder(url, start) or without_credentials(url))


def presumed_own(folder: Path) -> list[str]:
    """Any other remote may be a stranger's, or one to which a push is a deployment."""
    origin = configured(folder).get("origin")
    return [recorded_form(origin, folder)] if origin else []
