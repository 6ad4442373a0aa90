"""What git says of a lane. Nothing here changes it."""

import hashlib
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import head, storable
from adeproj.core.wire import Wire
from adeproj.projects.clones import partial
from adeproj.projects.git import TITLE, GitError, commit_of, git, git_bytes, is_ancestor, split_fields
from adeproj.projects.git.patches import Status
from adeproj.projects.lanes.checkouts import Checkouts
from adeproj.projects.models import Lane, PullRequest
from adeproj.sandbox.filesystem.credential_files import is_credential
from adeproj.sandbox.git.repository import Repository, branches_of

T = TypeVar("T")

LONGEST_PATCH = 400_000
LARGEST_COMPARED = 2**24
"""git would hold several copies of a larger file in memory, so it treats one as binary."""
MOST_UNPUSHED = 10
_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short")
_FIND_RENAMES = ("--find-renames", "-l1000")
_STATUSES: dict[str, Status] = {"A": "added", "D": "deleted"}
Operation = Literal["rebase", "merge", "cherry-pick", "revert"]
_MARKS: dict[str, Operation] = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Change(Wire):
    path: str
    state: str
    """git's two letters, for the index and the work tree."""


class Commit(Wire):
    hash: str
    author: str
    at: str
    title: str


class Branch(Wire):
    name: str
    commit: str
    at: str


class FileDiff(Wire):
    path: str
    added: int | None
    removed: int | None
    """Both are null for a binary file."""


class ChangedFile(FileDiff):
    status: Status
    mode_change: str | None = None
    """Such as "100644 to 100755"."""
    renamed_from: str | None = None
    """Its old path. Its status is then `modified`, and its lines are compared with those of that file."""
    before: str
    after: str
    """Names for its content on either side. While a name stays the same, so do that side's lines."""


class Diff(Wire):
    files: list[FileDiff]
    patch: str
    truncated: bool


class ConflictState(Wire):
    operation: Operation | None
    conflicts: list[str]


def has_checkout(lane: Lane) -> bool:
    """Without its own `.git`, git would look further up and find the primary lane."""
    return (lane.folder / ".git").exists()


def from_checkout(lane: Lane, read: Callable[[], T]) -> T | None:
    """Return what is read from a lane's folder, or None if it has none. A landing may clear it away meanwhile."""
    try:
        return read() if has_checkout(lane) else None
    except (Refusal, OSError):
        if has_checkout(lane):
            raise
        return None


def checkout_of(lane: Lane) -> Path:
    if not has_checkout(lane):
        raise Conflict(f"The folder of the lane {lane} is gone from {lane.path}.")
    return lane.folder


def current_branch(folder: Path) -> str:
    return git(folder, "branch", "--show-current")


def head_of(lane: Lane) -> str:
    """Return the lane's commit, which is its branch's while it has no folder."""
    if lane.is_primary or lane.deleted_at:
        return commit_of(checkout_of(lane), "HEAD")
    commit = from_checkout(lane, lambda: commit_of(lane.folder, "HEAD"))
    if commit or (commit is not None and has_checkout(lane)):
        return commit
    return commit_of(Path(lane.project.root), f"refs/heads/{branch_of(lane)}")


def branch_of(lane: Lane) -> str:
    """Return the branch that a lane is on, or was on when it lost its folder."""
    if (current := from_checkout(lane, lambda: current_branch(lane.folder))) is not None:
        return current
    if not (branch := Checkouts(Path(lane.project.root)).branch_of(lane)):
        raise Conflict(f"The folder of the lane {lane} is gone, and so is its branch.")
    return branch


def tip_of(root: Path, branch: str) -> str:
    """A pull request lands on the remote, so the local branch may be behind."""
    local, remote = commit_of(root, f"refs/heads/{branch}"), commit_of(root, f"refs/remotes/origin/{branch}")
    return remote if remote not in ("", local) and (not local or is_ancestor(root, local, remote)) else local


def landed_commit_of(lane: Lane) -> str:
    """Return the lane's last commit that landed. It is empty if that landing has been taken out of the base again."""
    if not lane.landed_commit or was_merged_on_github(lane):
        return lane.landed_commit
    root = Path(lane.project.root)
    return lane.landed_commit if any(has_taken_in(root, tip, lane.landed_commit) for tip in _base_tips(lane)) else ""


def was_merged_on_github(lane: Lane) -> bool:
    """GitHub keeps a merged pull request's commits, even if it squashed them."""
    return any(pull.state == PullRequest.State.MERGED for pull in lane.pull_requests.all())


def has_taken_in(root: Path, tip: str, commit: str) -> bool:
    """Return whether a history has a commit, or copies of all that it adds, as `git pull --rebase` leaves."""
    if is_ancestor(root, commit, tip):
        return True
    with suppress(GitError):  # the commit is gone
        return not lacks_changes_of(root, tip, commit)
    return False


def lacks_changes_of(root: Path, tip: str, commit: str) -> bool:
    """Return whether a commit's history has a change of which the other history has no copy."""
    return bool(git(root, "rev-list", "--cherry-pick", "--right-only", "--no-merges", "-1", f"{tip}...{commit}", "--"))


def fork_point(lane: Lane, commit: str) -> str:
    """The last commit that it shares with its base, so that what follows is the lane's own work."""
    if lane.is_primary or commit == lane.landed_commit:
        return lane.base_commit or commit
    start = landed_commit_of(lane) or lane.base_commit
    return git(Path(lane.project.root), "merge-base", commit, start, *_base_tips(lane))


def unpushed_base_of(lane: Lane, commit: str) -> list[Commit]:
    """The commits that it took from its base branch, and which the remote's lacks. They are in no diff of the lane."""
    root = Path(lane.project.root)
    pushed = commit_of(root, f"refs/remotes/origin/{lane.base_branch}")
    known = [f"^{each}" for each in (pushed, landed_commit_of(lane)) if each]
    return commits_in(root, fork_point(lane, commit), *known, limit=MOST_UNPUSHED) if pushed else []


def own_branches(lane: Lane) -> dict[str, str]:
    """Their commits, by their full names."""
    pattern = f"refs/heads/{branches_of(lane.folder)}"
    listed = git(Path(lane.project.root), "for-each-ref", "--format=%(refname) %(objectname)", pattern)
    return dict(line.split(" ") for line in listed.split("\n") if line)


def changes_in(folder: Path) -> list[Change]:
    # A repository may tell git to overlook its submodules, and the edits in a lane's would go unnoticed.
    overlooked = ["--ignore-submodules=none"] if branches_of(folder) else []
    listed = git(folder, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", *overlooked)
    return [Change(state=entry[:2], path=entry[3:]) for entry in listed.split("\0") if entry]


def new_credentials_in(folder: Path, hidden: Collection[Path]) -> list[Change]:
    """Return the credential files that are in no commit of the checkout, and that git does not ignore.

    `hidden` are those that no agent may read, which need not have such a name.
    """
    new = (change for change in changes_in(folder) if change.state in ("??", "A ", "AM", "AD", " A"))
    found = [change for change in new if is_credential(change.path) or folder.resolve() / change.path in hidden]
    if operation_in(folder):  # what a merge has staged comes from a commit
        return [change for change in found if change.state == "??"]
    return found


def all_but(paths: Sequence[str]) -> list[str]:
    """Return the pathspec for every path but these."""
    return [f":(exclude,literal){path}" for path in paths]


def branches_in(folder: Path) -> list[Branch]:
    """The latest first."""
    shape = "--format=%(refname:lstrip=2) %(objectname) %(committerdate:iso-strict)"
    listed = git(folder, "for-each-ref", "--sort=-committerdate", shape, "refs/heads", "refs/remotes")
    rows = (line.split(" ") for line in listed.split("\n") if line)
    return [Branch(name=name, commit=commit, at=at) for name, commit, at in rows]


def upstream_of(lane: Lane) -> str:
    """The commit that it would take in: of its base, or of what the primary lane's branch follows. It may be empty."""
    if not lane.is_primary:
        return tip_of(Path(lane.project.root), lane.base_branch)
    folder = checkout_of(lane)
    return commit_of(folder, "@{upstream}") or commit_of(folder, f"refs/remotes/origin/{current_branch(folder)}")


def commits_in(folder: Path, *revisions: str, limit: int) -> list[Commit]:
    listed = git(
        folder, "log", "--ignore-missing", f"-{limit}", "-z", f"--format=%H%n%an%n%aI%n{TITLE}", *revisions, "--"
    )
    fields = (entry.split("\n", 3) for entry in listed.split("\0") if entry)
    return [Commit(hash=commit, author=author, at=at, title=title.rstrip()) for commit, author, at, title in fields]


def count_commits(folder: Path, *revisions: str) -> int:
    return int(git(folder, "rev-list", "--count", *revisions, "--"))


def files_changed(folder: Path, *commits: str, without: Sequence[str] = ()) -> list[FileDiff]:
    """Return the files that differ between two commits, or from one to the work tree."""
    partial.fetch_for_diff(folder, *(commit for commit in commits if not commit.startswith("-")))
    counted = _compare(folder, commits, without, "--numstat", "-z").decode(errors="replace")
    return [
        FileDiff(path=path, added=_count(added), removed=_count(removed))
        for added, removed, path in (entry.split("\t", 2) for entry in counted.split("\0") if entry)
    ]


def diff_of(folder: Path, *commits: str, without: Sequence[str] = ()) -> Diff:
    """Return the difference between two commits, or from one to the work tree."""
    files = files_changed(folder, *commits, without=without)
    printed = _compare(folder, commits, without, "--src-prefix=a/", "--dst-prefix=b/", most=LONGEST_PATCH + 1)
    patch = printed.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n")
    kept = head(patch, LONGEST_PATCH)
    uncompared = {file.path for file in files if file.added is None}
    is_cut = len(printed) > LONGEST_PATCH or kept != patch or _has_large_file(folder, commits, uncompared)
    return Diff(files=files, patch=storable(kept), truncated=is_cut)


def versions_changed(
    folder: Path, *commits: str, without: Sequence[str] = (), renames: bool = False
) -> list[ChangedFile]:
    """Return what `files_changed` does, with each file's status and a name for its content on either side."""
    partial.fetch_for_diff(folder, *(commit for commit in commits if not commit.startswith("-")))
    options = ("--raw", "--numstat", "--no-abbrev", "-z", *(_FIND_RENAMES if renames else ()))
    fields = iter(split_fields(_compare(folder, commits, without, *options)))
    described: dict[str, list[str]] = {}
    files = []
    for field in fields:
        if field.startswith(":"):  # all of these come first
            about = field[1:].split(" ")
            if about[-1].startswith("R"):
                next(fields)  # its old path
            described[next(fields)] = about
            continue
        added, removed, path = field.split("\t", 2)
        old_path = None
        if not path:  # it was renamed, and its two paths follow
            old_path = next(fields)
            path = next(fields)
        old_mode, new_mode, before, after, letter = described[path]
        status = _STATUSES.get(letter, "modified")
        if not after.strip("0"):  # git has not hashed the work tree's file
            after = _stamp_of(folder / path)
        file = ChangedFile(
            path=_readable(path),
            renamed_from=old_path and _readable(old_path),
            added=_count(added),
            removed=_count(removed),
            status=status,
            mode_change=f"{old_mode} to {new_mode}" if status == "modified" and old_mode != new_mode else None,
            before=before[:16],
            after=after[:16],
        )
        files.append(file)
    return [*{file.path: file for file in files}.values()]  # a file in conflict is listed twice


def patch_of(folder: Path, *commits: str, pathspecs: Sequence[str], context: int, most: int) -> bytes:
    """Return the first bytes of the patch for some files, with this many unchanged lines around each change."""
    options = ("--src-prefix=a/", "--dst-prefix=b/", f"--unified={context}")
    return _compare(folder, commits, (), *options, pathspecs=pathspecs, most=most)


def patch_between(folder: Path, before: str, after: str, *, context: int, most: int) -> bytes:
    """Return what `patch_of` does, for two blobs. Its header names them in place of a path."""
    return _compare(folder, (before, after), (), f"--unified={context}", most=most)


def _readable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _stamp_of(file: Path) -> str:
    """Return a name that changes whenever the file does."""
    with suppress(OSError):
        about = file.lstat()
        return hashlib.sha256(f"{about.st_ctime_ns} {about.st_mtime_ns} {about.st_size}".encode()).hexdigest()
    return ""


def _compare(
    folder: Path,
    commits: Sequence[str],
    without: Sequence[str],
    *options: str,
    pathspecs: Sequence[str] = (),
    most: int | None = None,
) -> bytes:
    arguments = ("diff", *_PLAIN_DIFF, "--no-renames", *options, *commits, "--", *pathspecs, *all_but(without))
    return git_bytes(folder, *arguments, config={"core.bigFileThreshold": str(LARGEST_COMPARED)}, most=most)


def _has_large_file(folder: Path, commits: Sequence[str], paths: set[str]) -> bool:
    """Return whether one of these paths is too large to compare, on either side of a diff."""
    sizes = []
    for commit in commits if paths else ():
        listed = b"" if commit.startswith("-") else git_bytes(folder, "ls-tree", "-r", "-l", "-z", commit)
        rows = (row.partition("\t") for row in split_fields(listed))
        sizes += [int(about.split()[-1]) for about, _, path in rows if path in paths and " blob " in about]
    for path in paths if len(commits) == 1 else ():
        with suppress(OSError):
            sizes.append((folder / path).lstat().st_size)
    return max(sizes, default=0) > LARGEST_COMPARED


def operation_in(folder: Path) -> Operation | None:
    repository = Repository.of(folder)
    return next((name for mark, name in _MARKS.items() if repository and (repository.own / mark).exists()), None)


def conflict_state(folder: Path) -> ConflictState:
    unmerged = git(folder, "diff", "--name-only", "-z", "--diff-filter=U", "--")
    return ConflictState(operation=operation_in(folder), conflicts=[path for path in unmerged.split("\0") if path])


def _base_tips(lane: Lane) -> list[str]:
    places = (f"refs/{place}/{lane.base_branch}" for place in ("heads", "remotes/origin"))
    return [tip for place in places if (tip := commit_of(Path(lane.project.root), place))]


def _count(lines: str) -> int | None:
    return None if lines == "-" else int(lines)
