"""The repository governor: which repositories are a project's own."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from adeproj.projects.git import GitError, unconfined_git

_SCP_FORM = re.compile(r"(?:[^@/:]+@)?(?P<host>[^@/:]+):(?!//|:)(?P<path>.+)")
_USUAL_PORTS = (None, 22, 80, 443, 9418)
_PASSWORD = re.compile(r"^(https?://)[^/]*@|^(\w+://[^/:@]*):[^/]*(?=@)")


def without_credentials(url: str) -> str:
    """Over HTTP, even the user's name may be a token."""
    return _PASSWORD.sub(lambda found: found[1] or found[2], url)


def local_folder(url: str, start: Path) -> Path | None:
    if url.startswith("file://"):
        return Path(urlsplit(url).path).resolve()
    return None if "://" in url or "::" in url or _SCP_FORM.fullmatch(url) else (start / url).resolve()


def identity(url: str, start: Path) -> str:
    """The same for every spelling of one repository's address."""
    if folder := local_folder(url, start):
        return str(folder)
    if short := _SCP_FORM.fullmatch(url):
        host, path = short["host"], short["path"]
    else:
        try:
            parts = urlsplit(url)
            host = f"{parts.hostname}" + ("" if parts.port in _USUAL_PORTS else f":{parts.port}")
        except ValueError:
            return url
        if parts.query or parts.fragment or "\\" in url or not parts.hostname:
            return url
        path = parts.path
    return f"{host}/{path.strip('/').removesuffix('.git')}".lower()


def is_own(url: str, own: Iterable[str], start: Path) -> bool:
    return identity(url, start) in {identity(each, start) for each in own}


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
