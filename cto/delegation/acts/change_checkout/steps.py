"""One of git's everyday changes to a lane, as data, so that it can wait for a yes."""

from pathlib import Path
from typing import Literal, assert_never

from adeproj.core.errors import Conflict
from adeproj.core.wire import Wire
from adeproj.environments.hidden_files import hidden_in
from adeproj.projects.lanes import changing
from adeproj.projects.lanes.uncommitted import Uncommitted


class GitStep(Wire):
    name: Literal["commit", "pull", "undo", "redo", "switch", "stash", "pop", "continue", "abort_rebase", "abort_merge"]
    message: str = ""
    """Of a commit or a stash."""
    stage_all: bool = False
    source: str = ""
    """The commit that a pull takes in, or the stash that a pop brings back."""
    mode: changing.PullMode = "ff-only"
    branch: str = ""
    """Where a switch goes."""
    create: bool = False

    def describe(self) -> str:
        return {
            "commit": "commit of all changes" if self.stage_all else "commit of what is staged",
            "pull": f"pull ({self.mode}) of {self.source[:10]}",
            "undo": "undo of the branch's last move",
            "redo": "redo of what was undone",
            "switch": f"switch to the {'new ' if self.create else ''}branch {self.branch}",
            "stash": "stash of all changes",
            "pop": f"pop of the stash {self.source[:10]}",
            "continue": "continuation of the rebase",
            "abort_rebase": "abort of the rebase",
            "abort_merge": "abort of the merge",
        }[self.name]

    def as_order(self) -> str:
        """Return the step as its card names it."""
        return {
            "commit": "Commit all changes, but no new credential file" if self.stage_all else "Commit what is staged",
            "pull": f"Pull {self.source[:10]} ({self.mode})",
            "undo": "Move the branch back one step",
            "redo": "Take back the last undo",
            "switch": f"Switch to the {'new ' if self.create else ''}branch {self.branch}",
            "stash": "Stash all changes, but no new credential file",
            "pop": f"Bring back the stash {self.source[:10]}",
            "continue": "Go on with the rebase",
            "abort_rebase": "Give up the rebase",
            "abort_merge": "Give up the merge",
        }[self.name]

    def may_touch(self, work: Uncommitted) -> bool:
        """Return whether it can change what is in no commit.

        Even in a clean checkout, a pop uses up a stash, and a reset, merge or rebase overwrites ignored files.
        """
        only_moves_on = self.name == "switch" or (self.name == "pull" and self.mode == "ff-only")
        return bool(work) or not only_moves_on

    def check(self, folder: Path, work: Uncommitted) -> None:
        """Refuse a step that has nothing to work on, so that nobody is asked about it."""
        if self.name in ("commit", "stash") and not work:
            raise Conflict(f"There is nothing to {self.name}.")
        if self.name in ("continue", "abort_rebase", "abort_merge"):
            changing.expect(folder, "merge" if self.name == "abort_merge" else "rebase")

    def apply(self, folder: Path, *, by_agent: bool) -> None:
        hidden = hidden_in(folder) if by_agent else None
        match self.name:
            case "commit":
                changing.commit(folder, self.message, stage_all=self.stage_all, hidden=hidden)
            case "pull":
                changing.take_in(folder, self.source, self.mode)
            case "undo":
                changing.undo(folder)
            case "redo":
                changing.redo(folder)
            case "switch":
                changing.switch(folder, self.branch, create=self.create)
            case "stash":
                changing.stash(folder, self.message, hidden=hidden)
            case "pop":
                changing.pop_stash(folder, self.source)
            case "continue":
                changing.continue_rebase(folder)
            case "abort_rebase":
                changing.abort(folder, "rebase")
            case "abort_merge":
                changing.abort(folder, "merge")
            case _:
                assert_never(self.name)
