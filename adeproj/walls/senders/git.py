"""Pushes from an empty repository with a snapshot of the project's objects, so none of the checkout's hooks can run."""

import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from adeproj.core.masking import mask
from adeproj.projects.git import GitError, git, unconfined_git
from adeproj.walls import objects, remotes
from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.push import Push
from adeproj.walls.models import Policy

TIMEOUT_SECONDS = 600
_UNCLEAR = re.compile(r"took more than|hung up|disconnect|RPC failed|closed by|reset by")
_OWN_LOGIN = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL")


def send(push: Push, policy: Policy) -> str:
    root = Path(policy.project.root)
    known = {name: url for name, url in remotes.configured(root).items() if remotes.is_own(url, [push.to], root)}
    own = [url for url in policy.own_remotes if remotes.is_own(url, [push.to], root)]
    # The checkout's spelling may hold the credentials, and an agent's spelling is used only if there is no other.
    url = str(remotes.local_folder(push.to, root) or [*known.values(), *own, push.to][0])
    try:
        store = objects.store_of(root)
        with tempfile.TemporaryDirectory(prefix="push-", dir=settings.ADE_HOME) as empty:
            _push(push, url, store, Path(empty))
    except GitError as error:
        if _UNCLEAR.search(str(error)):
            raise
        raise NotSent(mask(str(error).replace(url, push.to))) from None
    for name in known:  # so that the checkout does not go on saying that it is ahead
        with suppress(GitError):
            git(root, "update-ref", "--no-deref", f"refs/remotes/{name}/{push.branch}", push.commit, writes_refs=True)
    return ""


def _push(push: Push, url: str, store: Path, empty: Path) -> None:
    unconfined_git(
        empty, "init", "--bare", "--template=", f"--object-format={'sha1' if len(push.commit) == 40 else 'sha256'}"
    )
    objects.snapshot(store, empty)
    # Not on the command line, which every user of the machine can read. The last one outranks the account's rewriting.
    config = {"remote.target.url": url, "remote.target.pushurl": url, f"url.{url}.insteadOf": url}
    env = {name: os.environ[name] for name in _OWN_LOGIN if name in os.environ} | {
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_CONFIG_COUNT": str(len(config)),
    }
    for number, (key, value) in enumerate(config.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    ref = f"refs/heads/{push.branch}"
    force = [f"--force-with-lease={ref}:{push.overwrites}" if push.overwrites else "--force"] if push.force else []
    unconfined_git(empty, "push", "--quiet", *force, "target", f"{push.commit}:{ref}", env=env, seconds=TIMEOUT_SECONDS)
