"""Finding the commits on a lane's remote branch that are someone else's.

A commit is someone else's if it reached the branch in any other way than by the server's push from the lane. Names
prove nothing, since a worker can write any. Such a commit is remembered by its patch, which outlasts a rebase.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from adeproj.projects.git import join_fields
from adeproj.walls.git.link import Link


@dataclass(frozen=True)
class Comparison:
    others: list[str]
    """The patch ids of someone else's commits, of all that the branch has had."""
    dropped: list[str]
    """Those of their commits that the lane lacks, even as an equal patch. The latest is first."""


def compare(
    link: Link, *, tip: str, commit: str, base: str | None, pushed: Sequence[str], others: Collection[str]
) -> Comparison:
    """Compare the remote branch's `tip` with the `commit` that would take its place.

    `pushed` is what the server has pushed there, and `others` is what earlier comparisons found.
    """
    on_base = [f"^{base}"] if base else []
    pushed = _present(link, pushed)
    arrived = set(_commits(link, tip, *on_base, *(f"^{each}" for each in pushed)))
    if pushed:  # someone may have rebased the lane's own commits for it
        arrived &= set(_without_equal(link, tip, pushed[-1], on_base))
    lost = _without_equal(link, tip, commit, on_base)
    patches = _patch_ids(link, arrived | set(lost) if others else arrived)
    theirs = {*others, *(patches[each] for each in arrived)}
    return Comparison(others=sorted(theirs), dropped=[each for each in lost if patches.get(each) in theirs])


def _commits(link: Link, *revisions: str) -> list[str]:
    return link.git("rev-list", *revisions, "--").split()


def _without_equal(link: Link, ours: str, theirs: str, excluded: Sequence[str]) -> list[str]:
    """Return the commits of ours that theirs has neither as they are nor as an equal patch."""
    return _commits(link, "--cherry-pick", "--left-only", f"{ours}...{theirs}", *excluded)


def _present(link: Link, commits: Sequence[str]) -> list[str]:
    """Leave out the commits that git has tidied away."""
    found = set(_commits(link, "--no-walk", "--ignore-missing", "--missing=allow-any", *commits)) if commits else ()
    return [each for each in commits if each in found]


def _patch_ids(link: Link, commits: Collection[str]) -> dict[str, str]:
    """Return each commit's patch id. A merge or an empty commit has none, and stands for itself."""
    if not commits:
        return {}
    patches = link.git("diff-tree", "--stdin", "--root", "-p", "--full-index", stdin=join_fields(commits, "\n"))
    rows = link.git("patch-id", "--stable", stdin=f"{patches}\n".encode()).splitlines()
    return {each: each for each in commits} | {commit: patch for patch, commit in map(str.split, rows)}
