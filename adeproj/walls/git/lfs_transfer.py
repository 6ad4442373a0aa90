"""Git LFS objects on their way to and from a remote. git-lfs works on copies, in a store of the link's own."""

import re
import shutil
from pathlib import Path, PurePath

from adeproj.projects.clones import lfs
from adeproj.projects.clones.clone import Clone, repository_at
from adeproj.projects.git import GitError, git_bytes, join_fields, succeeds
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git.lfs_store import Store
from adeproj.sandbox.git.settings import LFS, GitSettings
from adeproj.walls.acts.base import NotSent
from adeproj.walls.git.link import REMOTE, Link

_TO_PUSH = re.compile(r"^push ([0-9a-f]{64}) => ", re.MULTILINE)
_ENDPOINTS = re.compile(r"lfs\.(push)?url|remote\..+\.lfs(push)?url")


class UploadFailed(GitError):
    """No branch has moved, whatever the cause."""


def link_config(settings: GitSettings, names: list[str]) -> dict[str, str]:
    """Return the user's choice of LFS server for the remote that has these names, as settings for a link."""
    keys = {key: key for key in ("lfs.url", "lfs.pushurl")}
    keys |= {f"remote.{name}.{key}": f"remote.{REMOTE}.{key}" for name in names for key in ("lfsurl", "lfspushurl")}
    chosen = {
        to: settings.values[key] for key, to in keys.items() if key in settings.values.keys() - settings.untrusted
    }
    return chosen | {"lfs.storage": LFS}


def is_used(root: Path, commit: str) -> bool:
    return succeeds(root, "grep", "--quiet", f"filter={LFS}", commit, "--", ":(glob)**/.gitattributes")


def upload(link: Link, commit: str) -> None:
    """Send the objects of the commits that the remote lacks. They go first, so that no branch there is without them."""
    store = lfs.collect(repository_at(link.root))
    if not (is_used(link.root, commit) or any(store.object_ids())):
        return
    if not shutil.which("git-lfs"):
        if lfs.has_pointers(Clone.at(link.root), commit):
            raise NotSent(lfs.NOT_INSTALLED)
        return
    try:
        _note_remote_branches(link)
        if not (object_ids := _TO_PUSH.findall(link.git("lfs", "push", "--dry-run", REMOTE, commit))):
            return
        if not _has_known_server(link, commit):
            raise NotSent(
                "The commit's .lfsconfig names an LFS server, and an agent can write that file. "
                "If the address is right, run `git config lfs.url ADDRESS` in the project's folder."
            )
        for object_id in object_ids:
            _store_of(link).take(object_id, store)  # the remote may have one that the project lacks
        link.git("-c", "lfs.allowIncompletePush=false", "lfs", "push", REMOTE, commit)
    except GitError as error:
        raise UploadFailed(f"Nothing was pushed, since its Git LFS files can't be uploaded. {error}") from None


def download(link: Link, commit: str) -> None:
    """Fetch the objects of a commit's files that the project lacks."""
    if not _has_known_server(link, commit):
        return
    store = lfs.collect(repository_at(link.root))
    fetched = _store_of(link)
    for object_id in store.object_ids():
        fetched.link_to(object_id, store)
    link.git("lfs", "fetch", REMOTE, commit)
    for object_id in fetched.object_ids():
        if not store.has(object_id):
            store.take(object_id, fetched)


def _store_of(link: Link) -> Store:
    return Store(link.folder, PurePath(LFS))


def _has_known_server(link: Link, commit: str) -> bool:
    """Whether the objects belong on the remote itself, or on a server that the user has set."""
    if not succeeds(link.root, "cat-file", "-e", f"{commit}:.lfsconfig"):
        return True
    named = git_config.parse(git_bytes(link.root, "cat-file", "blob", f"{commit}:.lfsconfig"))
    is_set = any(_ENDPOINTS.fullmatch(key) for key in link.config)
    return is_set or not any(_ENDPOINTS.fullmatch(key) for key, _ in named)


def _note_remote_branches(link: Link) -> None:
    """Without them, git-lfs would offer every object of the whole history."""
    branches = dict(line.split("\t")[::-1] for line in link.git("ls-remote", "--heads", REMOTE).splitlines())
    asking = ("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    known = set(link.git(*asking, stdin=join_fields(branches.values(), "\n")).split())
    updates = (
        f"update refs/remotes/{REMOTE}/{ref.removeprefix('refs/heads/')} {commit}\n"
        for ref, commit in branches.items()
        if commit in known
    )
    link.git("update-ref", "--stdin", stdin="".join(updates).encode())
