import re
from contextlib import suppress
from pathlib import Path

from adeproj.projects.clones import partial
from adeproj.projects.git import GitError, git
from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.push import Push
from adeproj.walls.git import lfs_transfer, transport
from adeproj.walls.git.link import REMOTE, Link
from adeproj.walls.models import Policy

_UNCLEAR = re.compile(r"took more than|hung up|disconnect|RPC failed|closed by|reset by")
_BEHIND = re.compile(r"\[rejected\].*\((non-fast-forward|fetch first)\)|Updates were rejected because")


def send(push: Push, policy: Policy) -> str:
    root, ref = Path(policy.project.root), f"refs/heads/{push.branch}"
    force = [f"--force-with-lease={ref}:{push.overwrites}" if push.overwrites else "--force"] if push.force else []
    try:
        with transport.link_to(push.to, policy) as link:
            if partial.is_partial(root):
                _fetch_what_is_to_be_sent(link, push.commit)
            lfs_transfer.upload(link, push.commit)
            link.git("push", "--quiet", *force, REMOTE, f"{push.commit}:{ref}")
    except GitError as error:
        if _UNCLEAR.search(str(error)) and not isinstance(error, lfs_transfer.UploadFailed):
            raise
        if "(stale info)" in str(error):
            raise NotSent(
                f"Nothing was pushed, since the remote's {push.branch} has moved from {push.overwrites[:10]}. "
                "Fetch, and ask for the push again to see what it would drop now."
            ) from None
        if _BEHIND.search(str(error)):
            raise NotSent(
                f"Nothing was pushed, since the remote's {push.branch} has commits that {push.commit[:10]} lacks. "
                "Take them in, and push again."
            ) from None
        raise NotSent(str(error)) from None
    for name in transport.names_of(push.to, root):  # so that the checkout does not go on saying that it is ahead
        with suppress(GitError):
            git(root, "update-ref", "--no-deref", f"refs/remotes/{name}/{push.branch}", push.commit, writes="refs")
    return ""


def _fetch_what_is_to_be_sent(link: Link, commit: str) -> None:
    """Learn what the remote has, and fetch the rest that a partial clone lacks. git would fetch it blob by blob."""
    with suppress(GitError):  # the push says what is wrong
        link.note_known_commits([])
        link.git(
            "fetch", "--quiet", "--no-tags", "--filter=blob:none", REMOTE, f"+refs/heads/*:refs/remotes/{REMOTE}/*"
        )
        listed = link.git("rev-list", "--objects", "--quiet", "--missing=print", commit, "--not", "--remotes")
        if missing := [line.removeprefix("?") for line in listed.splitlines()]:
            link.fetch_objects(missing)
