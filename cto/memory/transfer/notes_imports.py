"""Finding the files that a notes file imports with `@path`, as a CLAUDE.md does."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from adeproj.projects.agent_docs.instructions import PUNCTUATION, mentioned_paths
from adeproj.projects.git import GitError, unconfined_git

NOTES = (".md", ".markdown", ".mdc", ".txt")
MOST_HOPS = 5


@dataclass(frozen=True)
class Mention:
    written: str
    """The path as it stands after the `@`."""
    path: Path

    @property
    def target(self) -> Path:
        """Where it leads, through any links. `Path.resolve` would raise for a loop of them."""
        return Path(os.path.realpath(self.path))

    def obstacle(self, folder: Path, hops: int) -> str | None:
        """Return why it must not be followed. `folder` is that of the file which the user named."""
        target = self.target
        if not target.is_relative_to(folder):
            return f"it leads outside {folder}"
        if not os.path.isfile(target):  # noqa: PTH113  # Path's own raises for a name that is too long
            return "there is no such file"
        is_plain = not target.suffix and not target.name.startswith(".")  # such as README
        if ".git" in target.relative_to(folder).parts or not (is_plain or target.suffix.lower() in NOTES):
            return "it is neither Markdown nor text"
        if hops > MOST_HOPS:
            return f"it is more than {MOST_HOPS} imports deep"
        # A repository within the folder has rules of its own, and so may a link.
        places = {(folder, target), (target.parent, target), (self.path.parent, self.path)}
        try:
            return "git ignores it" if any(_is_ignored(*place) for place in places) else None
        except GitError as error:
            return f"git can't tell whether it is ignored ({error})"


def mentions_in(text: str, file: Path) -> Iterator[Mention]:
    """Yield each import once. A word such as `@alice` is none, unless a file has that name."""
    folder = file.resolve().parent
    for found in dict.fromkeys(mentioned_paths(text) if "@" in text else ()):
        written = found if os.path.lexists(folder / found) else found.rstrip(PUNCTUATION)
        path = Path.home() / written[2:] if written.startswith("~/") else folder / written
        looks_like_a_file = written.startswith(("./", "../", "~/", "/")) or path.suffix.lower() in NOTES
        if looks_like_a_file or os.path.isfile(path):  # noqa: PTH113
            yield Mention(written, path)


def _is_ignored(folder: Path, file: Path) -> bool:
    try:
        unconfined_git(folder, "check-ignore", "--quiet", f"./{file.relative_to(folder)}", env={"LC_ALL": "C"})
    except GitError as error:
        if error.exit_status == 1 or "not a git repository" in str(error) or "is in submodule" in str(error):
            return False
        raise
    return True
