"""Git's everyday changes to a lane. None of them loses a commit or an edit."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

from adeproj.core.errors import Conflict, InvalidArgument, NotFound
from adeproj.core.text import one_line
from adeproj.core.wire import Wire
from adeproj.projects.clones import lfs, partial, replacing
from adeproj.projects.clones.clone import Clone, repository_at
from adeproj.projects.clones.following import submodules_following
from adeproj.projects.git import GitError, branch_ref, commit_of, git, git_bytes, is_ancestor, succeeds
from adeproj.projects.lanes import reading
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git.repository import LANE_BRANCHES, branches_of

Hidden = Collection[Path] | None
"""For an agent's step, the files that are hidden from it. For a person's it is None, and no file is spared."""
PullMode = Literal["ff-only", "rebase", "merge"]
_PULL: dict[PullMode, tuple[str, ...]] = {
    "ff-only": ("merge", "--ff-only", "--no-overwrite-ignore"),
    "rebase": ("rebase", "--no-autostash"),
    "merge": ("merge", "--ff", "--no-edit", "--no-autostash", "--no-overwrite-ignore"),
}


class Stash(Wire):
    ref: str
    commit: str
    message: str


def commit(folder: Path, message: str, *, stage_all: bool, hidden: Hidden) -> None:
    spared = _credentials_to_spare(folder, hidden)
    if stage_all:
        _refuse_conflict_markers(folder)
        _stage_all(folder, spared)
    _change(folder, "commit", "--quiet", f"--message={message}")
    lfs.collect(repository_at(folder))


def take_in(folder: Path, source: str, mode: PullMode) -> None:
    """A conflict is left in place, for someone to resolve or abort."""
    partial.fetch_for_merge(folder, "HEAD", source)
    lfs.check_available(Clone.at(folder), "HEAD", source)
    _check_pull(folder, source, mode)
    _stopping_at_conflicts(folder, *_PULL[mode], source)


def move_onto(folder: Path, start: str, onto: str) -> None:
    """Replay the commits that follow `start` on another commit. A conflict is left in place."""
    partial.fetch_for_merge(folder, "HEAD", onto)
    _prepare_move(folder, onto)
    replacing.check_replay(Clone.at(folder), f"{start}..HEAD")
    _stopping_at_conflicts(folder, "rebase", "--no-autostash", "--onto", onto, start)


def continue_rebase(folder: Path) -> None:
    expect(folder, "rebase")
    _refuse_conflict_markers(folder)
    if commit_of(folder, "REBASE_HEAD"):
        replacing.check_replay(Clone.at(folder), f"REBASE_HEAD..{_start_of_rebase(folder)}")
    _change(folder, "add", "--update")
    _stopping_at_conflicts(folder, "rebase", "--continue")


def abort(folder: Path, operation: Literal["rebase", "merge"]) -> None:
    """Whatever was edited since it stopped stays on a branch of its own."""
    expect(folder, operation)
    replacing.check_move(Clone.at(folder), _start_of_rebase(folder) if operation == "rebase" else "HEAD")
    if not succeeds(folder, "diff", "--quiet", "AUTO_MERGE", "--"):
        if conflicts := reading.conflict_state(folder).conflicts:
            _change(folder, "--literal-pathspecs", "add", "--", *conflicts)
        if edits := _change(folder, "stash", "create", f"Before the {operation} was aborted"):
            _change(folder, "update-ref", _kept_as(folder, edits, "aborted"), edits)
    _move(folder, operation, "--abort")


def switch(folder: Path, branch: str, *, create: bool) -> None:
    """A lane can move only its own branches, and they reach the primary lane only by landing."""
    branch_ref(folder, branch)
    if own := branches_of(folder):
        branch = own + branch.removeprefix(own)
    elif branch.startswith(LANE_BRANCHES):
        raise InvalidArgument(f"{branch} belongs to a lane. Its work comes here by landing.")
    if not create and not commit_of(folder, f"refs/heads/{branch}"):
        raise NotFound(f"There is no branch {branch}. Set `create` to make it.")
    if not create:
        _prepare_move(folder, f"refs/heads/{branch}")
    _move(folder, "switch", "--no-overwrite-ignore", *(("--no-track", "--create") if create else ()), branch)


def undo(folder: Path) -> None:
    """What is undone stays on a branch of its own."""
    now, before = _last_move(folder)
    if commit_of(folder, _kept_as(folder, before)):
        raise Conflict("The last change was an undo. Only one step can be undone.")
    _prepare_move(folder, before)
    _change(folder, "update-ref", _kept_as(folder, now), now)
    _move(folder, "reset", "--keep", before, "--")


def redo(folder: Path) -> None:
    _, before = _last_move(folder)
    if not commit_of(folder, _kept_as(folder, before)):
        raise Conflict("The last change was no undo, so there is nothing to redo.")
    _prepare_move(folder, before)
    _move(folder, "reset", "--keep", before, "--")
    git(folder, "update-ref", "--no-deref", "-d", _kept_as(folder, before), writes="refs")


def stashes(folder: Path) -> list[Stash]:
    """Those of its branch, since all lanes share one list."""
    label = f"on {reading.current_branch(folder)}: "
    rows = (entry.split(" ", 2) for entry in git(folder, "stash", "list", "-z", "--format=%gd %H %gs").split("\0")[:-1])
    return [
        Stash(ref=ref, commit=commit, message=message.partition(": ")[2])
        for ref, commit, message in rows
        if message.removeprefix("WIP ").replace("On ", "on ", 1).startswith(label)
    ]


def stash(folder: Path, message: str, *, hidden: Hidden) -> None:
    """In steps, since what reads the work tree may not write the shared list."""
    if not (branch := reading.current_branch(folder)) or reading.operation_in(folder):
        raise Conflict("A stash needs a branch, and no merge or rebase under way.")
    replacing.check_move(Clone.at(folder), "HEAD")
    _stage_all(folder, _credentials_to_spare(folder, hidden))
    if not (made := _change(folder, "stash", "create")):
        raise Conflict("There is nothing to stash.")
    git(folder, "stash", "store", f"--message=On {branch}: {one_line(message)}", made, writes="refs")
    _change(folder, "reset", "--hard", "--quiet")


def latest_stash(folder: Path) -> Stash:
    if not (found := stashes(folder)):
        raise NotFound("This lane's branch has no stash.")
    return found[0]


def pop_stash(folder: Path, commit: str) -> None:
    if (latest := latest_stash(folder)).commit != commit:
        raise Conflict("The branch's latest stash is now another one.")
    replacing.check_move(Clone.at(folder), commit, since=f"{commit}^")
    _change(folder, "stash", "apply", "--quiet", commit)
    git(folder, "stash", "drop", "--quiet", latest.ref, writes="refs")


def _credentials_to_spare(folder: Path, hidden: Hidden) -> list[str]:
    """Return the untracked credential files. One that is staged would go along, so it is refused."""
    found = [] if hidden is None else reading.new_credentials_in(folder, hidden)
    if staged := ", ".join(change.path for change in found if change.state != "??"):
        raise Conflict(f"These hold credentials and are staged, so a person has to commit or unstage them: {staged}.")
    return [change.path for change in found]


def _stage_all(folder: Path, spared: list[str]) -> None:
    _change(folder, "add", "--all", "--", *reading.all_but(spared))


def _change(folder: Path, *args: str) -> str:
    return git(folder, *args, writes="checkout")


def _prepare_move(folder: Path, commit: str) -> None:
    """Fetch the files for a move from HEAD, and refuse one that would stop halfway or delete a submodule."""
    partial.fetch_commits(folder, commit)
    clone = Clone.at(folder)
    lfs.check_available(clone, "HEAD", commit)
    replacing.check_move(clone, commit, since="HEAD")


def _check_pull(folder: Path, source: str, mode: PullMode) -> None:
    clone = Clone.at(folder)
    if mode != "rebase":
        with suppress(GitError):  # git itself refuses histories that share nothing
            replacing.check_move(clone, source, since=git(folder, "merge-base", "HEAD", source))
    elif not is_ancestor(folder, source, "HEAD") or git(folder, "rev-list", "--merges", f"{source}..HEAD", "--"):
        replacing.check_move(clone, source, since="HEAD")
        replacing.check_replay(clone, f"{source}..HEAD")


def _start_of_rebase(folder: Path) -> str:
    """Return the commit that was checked out before the rebase. A reset since then has changed ORIG_HEAD."""
    own = repository_at(folder).own
    noted = agent_files.read(own, "rebase-merge/orig-head", 100) or agent_files.read(own, "rebase-apply/orig-head", 100)
    return commit_of(folder, (noted or b"").decode(errors="replace").strip("\n\0")) or "HEAD"


def _move(folder: Path, *args: str) -> None:
    with submodules_following(folder):
        git_bytes(folder, *args, writes="checkout", env=lfs.environment_for_move(Clone.at(folder)))


def _stopping_at_conflicts(folder: Path, *args: str) -> None:
    try:
        _move(folder, *args)
    except GitError:
        if conflicts := reading.conflict_state(folder).conflicts:
            raise Conflict(f"The {args[0]} has stopped at conflicts in {', '.join(conflicts)}.") from None
        raise


def expect(folder: Path, operation: str) -> None:
    if reading.operation_in(folder) != operation:
        raise Conflict(f"No {operation} is under way in this lane.")


def _refuse_conflict_markers(folder: Path) -> None:
    """Staging a file tells git that its conflict is resolved."""
    if conflicts := reading.conflict_state(folder).conflicts:
        try:
            marked = git(folder, "--literal-pathspecs", "grep", "-l", "-e", "^<<<<<<< ", "--", *conflicts)
        except GitError:
            return
        raise Conflict(f"These still have conflict markers: {', '.join(dict.fromkeys(marked.splitlines()))}.")


def _last_move(folder: Path) -> tuple[str, str]:
    if not (reading.current_branch(folder) and (before := commit_of(folder, "@{1}"))):
        raise Conflict("This lane's branch has not moved yet.")
    return commit_of(folder, "HEAD"), before


def _kept_as(folder: Path, commit: str, because: str = "undone") -> str:
    return f"refs/heads/{branches_of(folder) or LANE_BRANCHES}{because}-{commit[:10]}"
