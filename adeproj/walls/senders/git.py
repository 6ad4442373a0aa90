"""Pushes from an empty repository that borrows the project's objects, so none of the checkout's hooks can run."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from adeproj.core.masking import mask
from adeproj.projects.git import GitError, git
from adeproj.walls import remotes
from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.push import Push
from adeproj.walls.models import Policy

TIMEOUT_SECONDS = 600
_OWN_LOGIN = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL")


def send(push: Push, policy: Policy) -> str:
    root = Path(policy.project.root)
    known = {name: url for name, url in remotes.configured(root).items() if remotes.is_own(url, [push.to], root)}
    own = [url for url in policy.own_remotes if remotes.is_own(url, [push.to], root)]
    # The checkout's spelling may hold the credentials, and an agent's spelling is used only if there is no other.
    url = str(remotes.local_folder(push.to, root) or [*known.values(), *own, push.to][0])
    try:
        store = Path(git(root, "rev-parse", "--path-format=absolute", "--git-common-dir"))
        with tempfile.TemporaryDirectory() as empty:
            _push(push, url, store, Path(empty))
    except GitError as error:
        raise NotSent(mask(str(error).replace(url, push.to))) from None
    for name in known:
        _track(root, store, f"refs/remotes/{name}/{push.branch}", push.commit)
    return ""


def _push(push: Push, url: str, store: Path, empty: Path) -> None:
    if (store / "objects").is_symlink() or (store / "shallow").is_symlink():
        raise NotSent("The repository's objects are behind a symbolic link, which is not followed.")
    git(empty, "init", "--bare", "--template=", f"--object-format={'sha1' if len(push.commit) == 40 else 'sha256'}")
    if (store / "shallow").is_file():
        shutil.copyfile(store / "shallow", empty / "shallow")
    env = {name: os.environ[name] for name in _OWN_LOGIN if name in os.environ} | {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(store / "objects"),
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
        "GIT_TERMINAL_PROMPT": "0",
        # A command line can be read by every user of the machine.
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "remote.target.url",
        "GIT_CONFIG_VALUE_0": url,
    }
    ref = f"refs/heads/{push.branch}"
    force = [f"--force-with-lease={ref}:{push.overwrites}" if push.overwrites else "--force"] if push.force else []
    git(empty, "push", "--quiet", *force, "target", f"{push.commit}:{ref}", env=env, seconds=TIMEOUT_SECONDS)


def _track(root: Path, store: Path, ref: str, commit: str) -> None:
    """So that the checkout does not go on saying that it is ahead. An agent may have left a link in the way."""
    if all(path.resolve() == path for path in (store / ref, store / "logs" / ref)):
        with suppress(GitError):
            git(root, "update-ref", "--no-deref", ref, commit)
