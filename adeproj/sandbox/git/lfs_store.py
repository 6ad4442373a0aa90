"""Where Git LFS keeps the content of its files.

A lane reads the project's store, and writes to one of its own. The server moves an object from one store to another
only if its content has the hash that names it.
"""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

from adeproj.core.system.files import write_atomically
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.filesystem.mounts import Mounts
from adeproj.sandbox.filesystem.plain_files import is_plain_file, open_file, open_folder
from adeproj.sandbox.git.repository import SERVERS_FOLDER, Repository
from adeproj.sandbox.git.settings import LFS, GitSettings
from adeproj.sandbox.git.writing import without_links

FOR_READING = {"lfs.storage": "/tmp/lfs"}
"""The settings of a sandbox that can't write. git-lfs stores a file even to compare it."""
_OBJECT_ID = re.compile(r"[0-9a-f]{64}")
_PRIVATE = "lfs-of-sandbox"
_DEPTH = 2
_CHUNK = 1024 * 1024


@dataclass(frozen=True)
class Store:
    root: Path
    """A folder that no agent can swap for a link."""
    name: PurePath
    """The way from there to the store."""

    @property
    def folder(self) -> Path:
        return self.root / self.name

    def has(self, object_id: str) -> bool:
        return is_plain_file(self.root, self._place(object_id))

    def size_of(self, object_id: str) -> int | None:
        with suppress(OSError), open_file(self.root, self._place(object_id)) as file:
            return os.fstat(file.fileno()).st_size
        return None

    def has_intact(self, object_id: str) -> bool:
        """Return whether an object is there with the content that names it. That reads all of it."""
        with suppress(OSError), open_file(self.root, self._place(object_id)) as file:
            digest = hashlib.sha256()
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
            return digest.hexdigest() == object_id
        return False

    def object_ids(self) -> Iterator[str]:
        with suppress(OSError), open_folder(self.root, self.name / "objects") as top:
            for here, folders, names, _ in os.fwalk(dir_fd=top):
                if len(PurePath(here).parts) == _DEPTH:
                    folders.clear()  # an agent could nest more of them than Python can walk
                    yield from filter(_OBJECT_ID.fullmatch, names)

    def take(self, object_id: str, source: "Store") -> bool:
        """Copy an object in, and return whether that worked. It does not if the source's is missing or damaged."""
        if not source.has(object_id):
            return False
        place = self._place(object_id)
        draft = f"{uuid.uuid4().hex}.tmp"
        digest = hashlib.sha256()
        with (
            open_file(source.root, source._place(object_id)) as original,
            open_folder(self.root, place.parent, make=True) as folder,
        ):
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
            try:
                with os.fdopen(descriptor, "wb") as copy:
                    while chunk := original.read(_CHUNK):
                        digest.update(chunk)
                        copy.write(chunk)
                if is_intact := digest.hexdigest() == object_id:
                    os.rename(draft, object_id, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)
        return is_intact

    def link_to(self, object_id: str, source: "Store") -> None:
        """Let git-lfs take an object for present, in a store that no agent can write."""
        link = self.root / self._place(object_id)
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(source.root / source._place(object_id))

    def remove(self, object_id: str) -> None:
        agent_files.remove(self.root, str(self._place(object_id)))

    def _place(self, object_id: str) -> PurePath:
        return self.name / "objects" / object_id[:2] / object_id[2:4] / object_id


def projects_store(repository: Repository, settings: GitSettings) -> Store:
    """Return the store that the user's own git uses."""
    moved = None if repository.is_disposable else settings.path("lfs.storage")
    folder = Path(os.path.normpath(repository.common / (moved or LFS)))
    for root in (repository.common, repository.project):
        if folder.is_relative_to(root):
            return Store(root, folder.relative_to(root))
    return Store(folder.resolve().parent, PurePath(folder.resolve().name))


def private_store(own: Path) -> Store:
    """Return the store to which a sandbox writes, given the git folder of its checkout."""
    return Store(own, PurePath(_PRIVATE))


def sandbox_settings(repository: Repository, settings: GitSettings) -> dict[str, str]:
    """Return the settings that have a sandbox write to its own store, where it can't write to the project's."""
    if LFS not in settings.filter_names or projects_store(repository, settings).folder == repository.own / LFS:
        return {}
    return private_settings(repository.own)


def private_settings(own: Path) -> dict[str, str]:
    return {"lfs.storage": str(private_store(own).folder)}


def show_projects_store(mounts: Mounts, repository: Repository, settings: GitSettings) -> None:
    """Let git-lfs copy from the project's store, in a sandbox that writes to another.

    It looks beside each folder of objects that the repository borrows. So the repository is shown as borrowing its own.
    """
    store = projects_store(repository, settings).folder
    if not (sandbox_settings(repository, settings) and store.is_dir()):
        return
    usual = repository.common / LFS
    if store != usual:
        usual.mkdir(exist_ok=True)
        mounts.bind(without_links(store) if repository.is_in_project(store) else store, usual)
    objects = repository.common / "objects"
    text = os.fsencode("".join(f"{folder}\n" for folder in (*repository.borrowed_objects(), objects)))
    alternates = without_links(repository.own / "modules" / SERVERS_FOLDER / "alternates")
    if not (alternates.exists() and alternates.read_bytes() == text):
        alternates.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(alternates, text)
    mounts.cover(objects / "info")
    mounts.bind(alternates, objects / "info/alternates")


def drop_copies(repository: Repository, settings: GitSettings) -> None:
    """Empty a checkout's own store of what the project's has. Git LFS copies an object again when it needs it."""
    shared = projects_store(repository, settings)
    private = private_store(repository.own)
    for object_id in filter(shared.has, private.object_ids()):
        private.remove(object_id)
