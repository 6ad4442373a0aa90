"""Moving reviewed work onto a newer base, so that a diff against it shows nothing that came from that base."""

from dataclasses import dataclass
from pathlib import Path

from django.core.cache import cache

from adeproj.projects.git import git
from adeproj.projects.lanes import merging

KEPT_SECONDS = 3600
"""Far less than git waits before it drops a tree that no commit has."""


@dataclass(frozen=True)
class Replay:
    tree: str
    conflicts: list[str]
    """These files have conflict markers in the tree, so nothing may be compared with them."""


def replay(root: Path, commit: str, *, since: str, onto: str) -> Replay:
    """Return the files that a commit would have if its work after `since` had been done on `onto`. No ref moves."""
    if since == onto:
        return Replay(commit, [])
    key = f"replay:{commit}:{since}:{onto}:{root.stat().st_ino}"
    known: Replay | None = cache.get(key)
    if known is None:
        # git before 2.40 can't be told the merge base. With this parent it finds it, even if the base was rewritten.
        new_base = git(root, "commit-tree", "-p", since, "-m", "The new base", f"{onto}^{{tree}}", writes="checkout")
        trial = merging.try_merge(root, new_base, commit)
        known = Replay(trial.tree, trial.conflicts)
        cache.set(key, known, KEPT_SECONDS)
    return known
