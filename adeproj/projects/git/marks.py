"""The mark by which a project's repository is known again after a move.

It is the project's id, in the repository's git configuration. That moves with the folder, no clone or commit carries
it, and no agent can write it.
"""

from contextlib import suppress
from pathlib import Path
from uuid import UUID

from adeproj.projects.git import GitError, unconfined_git
from adeproj.projects.models import Project

KEY = "ade.project"


def marked_in(root: Path) -> set[UUID]:
    """Return the ids of the projects that a repository is marked as. Several servers may share it."""
    with suppress(GitError, ValueError):
        return set(map(UUID, unconfined_git(root, "config", "--local", "--get-all", KEY).split()))
    return set()


def mark(project: Project) -> None:
    """Mark a project's repository. If it can't be written, only an admin can follow its move."""
    root = Path(project.root)
    if project.has_folder and project.pk not in marked_in(root):
        with suppress(GitError):
            unconfined_git(root, "config", "--local", "--add", KEY, str(project.pk))
