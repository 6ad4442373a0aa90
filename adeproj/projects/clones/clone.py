"""One work tree that the server fills: a lane, a check's checkout, or a submodule of either."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.projects.git import GitError, git_bytes, split_fields
from adeproj.sandbox.git import lfs_store
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import GitSettings

GITLINK = "160000"


class CannotClone(Refusal):
    code = "cannot_clone"


@dataclass(frozen=True)
class IndexEntry:
    path: str
    mode: str
    object_id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    @property
    def is_blob(self) -> bool:
        """Whether it is a file or a symbolic link."""
        return self.is_file or self.mode.startswith("120")


def parse_index(listing: bytes) -> list[IndexEntry]:
    """Parse what `git ls-files --stage -z` prints. A path that has a conflict is left out."""
    rows = (row.partition("\t") for row in split_fields(listing))
    return [IndexEntry(path, *about.split()[:2]) for about, _, path in rows if about.endswith(" 0")]


def repository_at(folder: Path) -> Repository:
    if not (repository := Repository.of(folder.resolve())):
        raise GitError(f"{folder} is not a git checkout.")
    return repository


@dataclass(frozen=True)
class Clone:
    project: Repository
    source: Repository
    """What it is a clone of: the project, or one of the project's submodules."""
    top: Repository
    """The lane or the check's checkout, in whose sandbox its commands run."""
    folder: Path
    git_folder: Path

    @classmethod
    def of(cls, project: Repository, top: Repository) -> "Clone":
        return cls(project, project, top, top.checkout, top.own)

    @classmethod
    def at(cls, folder: Path) -> "Clone":
        """Return a lane. The project's folder counts as a clone of itself."""
        top = repository_at(folder)
        return cls.of(repository_at(top.project), top)

    @property
    def is_submodule(self) -> bool:
        return self.folder != self.top.checkout

    @property
    def reads_its_source(self) -> bool:
        """Whether it uses the source's objects where they are, as a lane does with all in the project's git folder."""
        return self.top.is_lane and self.source.common.is_relative_to(self.project.common)

    @cached_property
    def settings(self) -> GitSettings:
        """The user's settings for the source."""
        return GitSettings.of(self.source)

    @cached_property
    def entries(self) -> list[IndexEntry]:
        """Its index, as it is when this is first read."""
        return parse_index(self.git("ls-files", "--stage", "-z"))

    def git(
        self,
        *args: str,
        writes: bool = False,
        stdin: bytes = b"",
        config: Mapping[str, str] | None = None,
        opening: Iterable[Path] = (),
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        if self.is_submodule:  # an agent can rewrite its `.git` file
            env = {"GIT_DIR": str(self.git_folder), "GIT_WORK_TREE": str(self.folder), **(env or {})}
        if writes and self.is_submodule and self.top.is_lane:
            config = {**lfs_store.private_settings(self.git_folder), **(config or {})}
        return git_bytes(
            self.top.checkout,
            *args,
            writes="checkout" if writes else None,
            submodule=self.folder if self.is_submodule else None,
            stdin=stdin,
            config=config,
            opening=opening,
            env=env,
        )

    def name_of(self, path: str) -> str:
        """Return a path of this work tree as the project knows it, for a message."""
        name: str = storable(str((self.folder / path).relative_to(self.top.checkout)))
        return name
