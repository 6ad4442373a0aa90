"""git over the network. It runs in an empty repository with a snapshot of the project's objects, in no checkout."""

import base64
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.dispatch import receiver

from adeproj.core.errors import Conflict, Refusal
from adeproj.core.masking.patterns import mask
from adeproj.projects.clones import partial
from adeproj.projects.clones.clone import repository_at
from adeproj.projects.git import GitError, commit_of, git, unconfined_git
from adeproj.projects.github.client import token_of
from adeproj.projects.lanes.reading import current_branch
from adeproj.projects.lanes.services import lanes_of, repository_lock
from adeproj.projects.models import Project
from adeproj.sandbox.git.settings import GitSettings
from adeproj.walls.git import forge, lfs_transfer, objects, remotes
from adeproj.walls.git.link import PROMISOR, REMOTE, Link
from adeproj.walls.models import Policy
from adeproj.walls.policy import policy_of

TIMEOUT_SECONDS = 600
_NO_LOGIN = re.compile("could not read (Username|Password)|Authentication failed")
_OWN_LOGIN = ("GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_CAINFO", "GIT_CONFIG_GLOBAL")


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
            yield Link(root, Path(empty).resolve(), _config(url, policy), _environment(), TIMEOUT_SECONDS)
    except GitError as error:
        if _NO_LOGIN.search(str(error)):
            mend = "An owner can save a token under Work, Settings." if forge.repository_at(url) else ""
            raise type(error)(f"{address} did not accept the server's credentials. {mend}".strip()) from None
        raise type(error)(mask(str(error).replace(url, address))) from None


def fetch(policy: Policy) -> list[str]:
    """From each remote that is the project's own. Gives their names."""
    root = Path(policy.project.root)
    if not (named := own_names(policy)):
        raise Conflict("None of the checkout's remotes is the project's own, so there is nothing to fetch from.")
    for name, address in named.items():
        place = f"refs/remotes/{name}/"
        with link_to(address, policy) as link:
            _fetch(link, policy, [name], [("refs/heads/*", f"{place}*")])
        bases = {current_branch(root), *lanes_of(policy.project).values_list("base_branch", flat=True)}
        fetch_contents(address, policy, *{commit_of(root, f"{place}{branch}") for branch in bases if branch} - {""})
    return list(named)


def fetch_refs(link: Link, address: str, policy: Policy, refs: Sequence[str]) -> dict[str, str]:
    """Fetch only these refs, into the link and into the project's repository, and return the commit of each.

    A branch is kept where the checkout tracks that remote. Anything else is kept under `refs/ade/`.
    """
    names = list(names_of(address, link.root))
    remote_key = hashlib.sha256(remotes.identity(address, link.root).encode()).hexdigest()[:12]
    places: list[tuple[str, str]] = []
    for ref in refs:
        if names and ref.startswith("refs/heads/"):
            places += [(ref, f"refs/remotes/{name}/{ref.removeprefix('refs/heads/')}") for name in names]
        else:
            places.append((ref, f"refs/ade/{remote_key}/{ref.removeprefix('refs/')}"))
    _fetch(link, policy, names, places)
    return {ref: link.git("rev-parse", "--verify", ref) for ref in refs}


def _fetch(link: Link, policy: Policy, names: Sequence[str], places: Sequence[tuple[str, str]]) -> None:
    """Fetch each ref of the remote to its place in the project's repository. `names` are the checkout's for it."""
    values = GitSettings.of(repository_at(link.root)).values
    left_out = next(filter(None, (values.get(f"remote.{name}.partialclonefilter") for name in names)), None)
    link.note_known_commits(names)
    before = link.packs()
    options = ["--quiet", "--no-tags", *([f"--filter={left_out}"] if left_out else [])]
    link.git("fetch", *options, REMOTE, *{f"+{ref}:{ref}" for ref, _ in places})
    if left_out:
        link.hand_over(link.packs() - before)
    taking = ("--quiet", "--no-tags", "--no-recurse-submodules", str(link.folder))
    with repository_lock(policy.project):
        git(link.root, "fetch", *taking, *(f"+{ref}:{to}" for ref, to in places), writes="refs", opening=[link.folder])


@receiver(partial.objects_wanted)
def fetch_objects(root: Path, object_ids: list[str], **_: object) -> None:
    """Fetch what a partial clone lacks from the remote that it was cloned from."""
    if not (project := Project.objects.filter(root=str(root)).first()) or not (url := _promisor_url(root)):
        return
    with link_to(remotes.recorded_form(url, root), policy_of(project.pk)) as link:
        before = link.packs()
        link.fetch_objects(object_ids)
        link.hand_over(link.packs() - before)


def fetch_contents(address: str, policy: Policy, *commits: str) -> None:
    """Fetch the files of these commits that a partial clone or Git LFS left out, since no sandbox can."""
    root = Path(policy.project.root)
    for commit in commits:
        with suppress(Refusal):  # whatever needs them says what is missing
            partial.fetch_commits(root, commit)
            if lfs_transfer.is_used(root, commit):
                with link_to(address, policy) as link:
                    lfs_transfer.download(link, commit)


def _promisor_url(root: Path) -> str:
    """Return the address that a partial clone fetches from. It is empty for a full clone."""
    name = GitSettings.of(repository_at(root)).partial_clone_remote
    url = name and unconfined_git(root, "remote", "get-url", "--", name)
    return url and str(remotes.local_folder(url, root) or url)


def _config(url: str, policy: Policy) -> dict[str, str]:
    root = Path(policy.project.root)
    # The last one outranks the account's rewriting.
    config = {f"remote.{REMOTE}.url": url, f"remote.{REMOTE}.pushurl": url, f"url.{url}.insteadOf": url}
    config |= lfs_transfer.link_config(GitSettings.of(repository_at(root)), list(names_of(url, root)))
    if promisor := _promisor_url(root):
        config |= {f"remote.{PROMISOR}.url": promisor, f"remote.{PROMISOR}.promisor": "true"}
    on_github = (each.startswith(f"{settings.GITHUB_URL}/") and forge.repository_at(each) for each in (url, promisor))
    if any(on_github) and (token := token_of(policy.pk)):
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        config[f"http.{settings.GITHUB_URL}/.extraHeader"] = f"Authorization: Basic {login}"
    return config


def _environment() -> dict[str, str]:
    own = {name: os.environ[name] for name in _OWN_LOGIN if name in os.environ}
    return own | {"GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "GIT_TERMINAL_PROMPT": "0"}
