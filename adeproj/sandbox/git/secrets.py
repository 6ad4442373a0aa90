"""Hiding a repository's credentials from the server's own git, where that may start a script which an agent wrote."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from adeproj.core.system.files import write_atomically
from adeproj.sandbox.filesystem.mounts import Mounts
from adeproj.sandbox.git import config as git_config
from adeproj.sandbox.git.repository import SERVERS_FOLDER, Repository
from adeproj.sandbox.git.settings import GitSettings
from adeproj.sandbox.git.writing import without_links

_COMMAND = re.compile(
    r"(filter|lfs\.extension)\..+\.(clean|smudge|process)|merge\..+\.driver|diff\.(.+\.(textconv|command)|external)"
)
_RUNS_NO_SCRIPT = re.compile(r"|cat|git[- ]lfs (clean|smudge|filter-process)( --skip)?( --)?( %f)?")
_MAY_NAME_COMMAND = re.compile(rb"\[\s*(filter|lfs|merge|diff)\b", re.IGNORECASE)
_INCLUDE = re.compile(r"include(if\.[^@]+)?\.path")


def hide(mounts: Mounts, repository: Repository, settings: GitSettings) -> None:
    """Show cleaned copies of the configuration files, if the repository or a submodule has a filter or a driver."""
    if repository.is_disposable:  # it was made without credentials
        return
    files = [*repository.own_config_files(), *repository.other_config_files()]
    texts = {file: file.read_bytes() for file in files if file.is_file()}
    others = (text for file, text in texts.items() if file != files[0] and _MAY_NAME_COMMAND.search(text))
    if _runs_script(settings.values.items()) or any(_runs_script(_entries(text)) for text in others):
        for file, text in texts.items():
            mounts.bind(_cleaned_copy(repository, text), file.resolve())


def _runs_script(entries: Iterable[git_config.Entry]) -> bool:
    return any(_COMMAND.fullmatch(key) and not _RUNS_NO_SCRIPT.fullmatch(value) for key, value in entries)


@lru_cache(maxsize=256)
def _entries(text: bytes) -> tuple[git_config.Entry, ...]:
    return tuple(git_config.parse(text))


def _cleaned_copy(repository: Repository, text: bytes) -> Path:
    """Includes stay, since git can read no file here that a script could not read too."""
    kept = (
        [each] if _INCLUDE.fullmatch(each[0]) else git_config.without_credentials([each]) for each in _entries(text)
    )
    cleaned = git_config.as_text(entry for entries in kept for entry in entries).encode()
    folder = without_links(repository.common / "modules" / SERVERS_FOLDER / "cleaned-configs")
    copy = folder / hashlib.sha256(cleaned).hexdigest()
    if not copy.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(copy, cleaned)
    return copy
