"""git over the network. It runs in an empty repository with a snapshot of the project's objects, in no checkout."""

import base64
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from adeproj.core.errors import Conflict
from adeproj.core.masking import mask
from adeproj.projects.git import GitError, git, unconfined_git
from adeproj.projects.github.client import token_of
from adeproj.projects.lanes.services import repository_lock
from adeproj.walls import forge, objects, remotes
from adeproj.walls.models import Policy

TIMEOUT_SECONDS = 600
REMOTE = "target"
_NO_LOGIN = re.compile("could not read (Username|Password)|Authentication failed")
_OWN_LOGIN = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL")


@dataclass(frozen=True)
class Link:
    folder: Path
    env: dict[str, str]

    def git(self, *args: str) -> None:
        unconfined_git(self.folder, *args, env=self.env, seconds=TIMEOUT_SECONDS)


def names_of(address: str, root: Path) -> dict[str, str]:
    """The checkout's remotes for it."""
    return {name: url for name, url in remotes.configured(root).items() if remotes.is_own(url, [address], root)}


def own_names(policy: Policy) -> dict[str, str]:
    """The address of each of the checkout's remotes that is the project's own."""
    return {name: address for address in policy.own_remotes for name in names_of(address, Path(policy.project.root))}


@contextmanager
def link_to(address: str, policy: Policy) -> Iterator[Link]:
    root = Path(policy.project.root)
    own = [url for url in policy.own_remotes if remotes.is_own(url, [address], root)]
    # The checkout's spelling may hold the credentials, and an agent's spelling is used only if there is no other.
    url = str(remotes.local_folder(address, root) or [*names_of(address, root).values(), *own, address][0])
    try:
        with tempfile.TemporaryDirectory(prefix="remote-", dir=settings.ADE_HOME) as empty:
            hashing = unconfined_git(root, "rev-parse", "--show-object-format")
            unconfined_git(Path(empty), "init", "--bare", "--template=", f"--object-format={hashing}")
            objects.snapshot(objects.store_of(root), Path(empty))
            yield Link(Path(empty).resolve(), _environment(url, policy))
    except GitError as error:
        if _NO_LOGIN.search(str(error)):
            mend = "An owner can save a token under Work, Settings." if forge.repository_at(url) else ""
            raise GitError(f"{address} did not accept the server's credentials. {mend}".strip()) from None
        raise GitError(mask(str(error).replace(url, address))) from None


def fetch(policy: Policy) -> list[str]:
    """From each remote that is the project's own. Gives their names."""
    root = Path(policy.project.root)
    if not (named := own_names(policy)):
        raise Conflict("None of the checkout's remotes is the project's own, so there is nothing to fetch from.")
    for name, address in named.items():
        place = f"refs/remotes/{name}/"
        with link_to(address, policy) as link:
            # What the repository has already is not sent again.
            known = git(root, "for-each-ref", "--format=%(objectname) refs/known/%(refname)", "refs/heads", place)
            (link.folder / "packed-refs").write_text(known and f"{known}\n", encoding="utf-8")
            link.git("fetch", "--quiet", "--no-tags", REMOTE, "+refs/heads/*:refs/heads/*")
            taking = ("--quiet", "--no-tags", "--no-recurse-submodules", str(link.folder), f"+refs/heads/*:{place}*")
            with repository_lock(policy.project):
                git(root, "fetch", *taking, writes="refs", opening=[link.folder])
    return list(named)


def _environment(url: str, policy: Policy) -> dict[str, str]:
    # Not on the command line, which every user of the machine can read. The last one outranks the account's rewriting.
    config = {f"remote.{REMOTE}.url": url, f"remote.{REMOTE}.pushurl": url, f"url.{url}.insteadOf": url}
    if url.startswith(f"{settings.GITHUB_URL}/") and forge.repository_at(url) and (token := token_of(policy.pk)):
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        config[f"http.{settings.GITHUB_URL}/.extraHeader"] = f"Authorization: Basic {login}"
    env = {name: os.environ[name] for name in _OWN_LOGIN if name in os.environ} | {
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_COUNT": str(len(config)),
    }
    for number, (key, value) in enumerate(config.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env
