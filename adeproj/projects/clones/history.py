"""Making a repository that has another's commits and tags, and none of its hooks, replacements or lanes.

A worker can overwrite a loose object in the project's store. So the commit's own files and all loose objects of the
history are copied through `git index-pack`, which names each object by its content: one that was overwritten goes
missing here. The rest is borrowed from the project's packs, which `packs` keeps track of. That keeps it quick.
"""

import os
import re
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from adeproj.projects.clones import packs
from adeproj.projects.clones.attributes import scratch_folder
from adeproj.projects.clones.clone import CannotClone
from adeproj.projects.git import GitError, git_bytes, join_fields, split_fields, unconfined_git
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git.repository import LANE_BRANCHES, Repository
from adeproj.sandbox.git.settings import GitSettings

LARGEST_FILE = 64 * 1024 * 1024
_LANES_BRANCH = re.compile(rf"refs/(heads|remotes/[^/]+)/{LANE_BRANCHES}")
_NO_SHORTCUTS = {"core.commitGraph": "false", "pack.useBitmaps": "false"}


def initialise(git_folder: Path, commit: str, source: Repository, config: Iterable[git_config.Entry]) -> None:
    """Make an empty repository whose HEAD is the commit, with the source's attributes and shallow ends."""
    object_format = "sha1" if len(commit) == 40 else "sha256"
    options = ("--quiet", "--bare", "--template=", f"--object-format={object_format}")
    git_folder.mkdir(parents=True)
    unconfined_git(git_folder, "init", *options, env={"GIT_DEFAULT_REF_FORMAT": "files"})
    entries = git_config.parse((git_folder / "config").read_bytes())
    entries = git_config.overridden(entries, [("core.bare", "false"), *config])
    (git_folder / "config").write_text(git_config.as_text(entries), encoding="utf-8")
    (git_folder / "HEAD").write_text(f"{commit}\n")
    for folder in ("hooks", "info"):
        (git_folder / folder).mkdir()
    for name in ("shallow", "info/attributes"):
        if text := agent_files.read(source.common, name, LARGEST_FILE):
            (git_folder / name).write_bytes(text)


def filter_config(settings: GitSettings) -> list[git_config.Entry]:
    """Return the settings that a new repository takes from its source."""
    return git_config.without_credentials(settings.filters.items())


def place_of(source: Repository) -> dict[str, str]:
    """Return the variables with which git reads a repository's objects and refs, whether or not it has a work tree."""
    return dict.fromkeys(("GIT_DIR", "GIT_COMMON_DIR"), str(source.common)) | {"GIT_WORK_TREE": "/"}


@dataclass(frozen=True)
class History:
    """Fills a repository that `initialise` made, and in which nothing has run yet."""

    project: Repository
    source: Repository
    git_folder: Path

    def copy(self, commit: str, links_folder: Path, blobs: Sequence[str] = ()) -> None:
        """Give it the commit, these blobs and the history. The links to borrowed packs go in `links_folder`."""
        own = split_fields(self._from_source("rev-list", "--objects", "--no-object-names", "--no-walk", commit), "\n")
        is_submodule = self.source != self.project
        if not is_submodule:
            self._require(self._copy_objects([*own, *blobs]))
        is_borrowed = self._can_borrow(commit)
        if is_borrowed:
            self._borrow_packs(links_folder)
        if is_submodule:  # where its packs can be borrowed, no agent has ever been able to write its objects
            self._require(self._copy_objects(self._missing([*own, *blobs])))
        tips = [commit, *self._copy_refs()]
        # A partial clone lacks old blobs, and so will this one.
        walk = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"]
        listed = self._from_source(*walk, *(["--unpacked"] if is_borrowed else []), stdin=join_fields(tips, "\n"))
        self._require(self._copy_objects(self._missing(set(split_fields(listed, "\n")) - set(own))))

    def share(self) -> None:
        """Let it read the whole of the source's store, as a lane reads the project's."""
        self._set_alternates([str(self.source.common / "objects")])  # git-lfs does not follow a relative path
        self._copy_refs()

    def _copy_refs(self) -> list[str]:
        """Return the objects that they name."""
        kinds = ("refs/tags", "refs/heads", "refs/remotes")
        listing = ("for-each-ref", "--format=%(objectname) %(refname)", *kinds)
        lines = split_fields(git_bytes(self.project.checkout, *listing, env=place_of(self.source)), "\n")
        kept = [line for line in lines if not _LANES_BRANCH.match(line.partition(" ")[2])]
        (self.git_folder / "packed-refs").write_bytes(join_fields(kept, "\n"))
        return [line.partition(" ")[0] for line in kept]

    def _can_borrow(self, commit: str) -> bool:
        """Return whether the source's packs can be trusted. If not, all of the history is copied."""
        if self.source != self.project:  # a plain chat can write a submodule's repository that lies in the work tree
            return self.source.common.is_relative_to(self.project.common)
        packs.trust_at_first(self.project)
        indexes = packs.indexes(self.project)
        with suppress(GitError, OSError):
            if names := packs.unverified(self.project, indexes, len(commit) // 2):
                with scratch_folder() as scratch:
                    trial = History(self.project, self.project, scratch / ".git")
                    initialise(trial.git_folder, commit, self.project, [])
                    if trial._missing(trial._copy_objects(names)):
                        return False
            packs.note_intact(self.project, indexes)
            return True
        return False

    def _borrow_packs(self, links_folder: Path) -> None:
        stores = []
        for store in (self.source.common / "objects", *self.source.borrowed_objects()):
            if (store / "pack").is_dir():
                stores.append(links_folder / uuid.uuid4().hex)
                stores[-1].mkdir(parents=True)
                (stores[-1] / "pack").symlink_to(store / "pack")
        # The paths are relative, so that the checkout can be moved.
        self._set_alternates(os.path.relpath(store, self.git_folder / "objects") for store in stores)

    def _set_alternates(self, stores: Iterable[str]) -> None:
        (self.git_folder / "objects/info/alternates").write_bytes(join_fields(stores, "\n"))

    def _copy_objects(self, names: list[str]) -> list[str]:
        if names:
            folder = self.git_folder / "objects/pack"
            writing = ("pack-objects", "--quiet", "--window=0", "--compression=0", str(folder / "draft"))
            # The index that comes with a pack believes the source's names.
            for name in split_fields(self._from_source(*writing, stdin=join_fields(names, "\n")), "\n"):
                pack = (folder / f"draft-{name}.pack").rename(folder / f"pack-{name}.pack")
                for file in folder.glob(f"draft-{name}.*"):
                    file.unlink()
                self._git("index-pack", str(pack))
        return names

    def _missing(self, names: Iterable[str]) -> list[str]:
        if not (asked := join_fields(names, "\n")):
            return []
        answers = split_fields(self._git("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=asked), "\n")
        return [answer.removesuffix(" missing") for answer in answers if answer.endswith(" missing")]

    def _require(self, names: list[str]) -> None:
        if missing := self._missing(names):
            raise CannotClone(f"The object {missing[0]} is damaged in the project's repository. `git fsck` says more.")

    def _from_source(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run git here with the source's objects in reach. A fetch would read the source's configuration."""
        stores = git_config.quoted(str(self.source.common / "objects"))
        return self._git(*args, stdin=stdin, env={"GIT_ALTERNATE_OBJECT_DIRECTORIES": stores})

    def _git(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
        place = dict.fromkeys(("GIT_DIR", "GIT_COMMON_DIR"), str(self.git_folder))
        return git_bytes(
            self.project.checkout,
            *args,
            opening=[self._outermost_git_folder()],
            stdin=stdin,
            config=_NO_SHORTCUTS,
            env=place | (env or {}),
        )

    def _outermost_git_folder(self) -> Path:
        """A check's submodule has its links to packs in the check's own git folder."""
        is_in_lane = self.git_folder.is_relative_to(self.project.common)
        outer = (folder for folder in (self.git_folder, *self.git_folder.parents) if folder.name == ".git")
        return self.git_folder if is_in_lane else next(outer)
