import re
from contextlib import suppress
from pathlib import Path

from adeproj.projects.git import GitError, git
from adeproj.walls import transport
from adeproj.walls.acts.base import NotSent
from adeproj.walls.acts.push import Push
from adeproj.walls.models import Policy

_UNCLEAR = re.compile(r"took more than|hung up|disconnect|RPC failed|closed by|reset by")


def send(push: Push, policy: Policy) -> str:
    root, ref = Path(policy.project.root), f"refs/heads/{push.branch}"
    force = [f"--force-with-lease={ref}:{push.overwrites}" if push.overwrites else "--force"] if push.force else []
    try:
        with transport.link_to(push.to, policy) as link:
            link.git("push", "--quiet", *force, transport.REMOTE, f"{push.commit}:{ref}")
    except GitError as error:
        if _UNCLEAR.search(str(error)):
            raise
        raise NotSent(str(error)) from None
    for name in transport.names_of(push.to, root):  # so that the checkout does not go on saying that it is ahead
        with suppress(GitError):
            git(root, "update-ref", "--no-deref", f"refs/remotes/{name}/{push.branch}", push.commit, writes="refs")
    return ""
