"""What the server knows of each credential file of a project and its lanes. No agent can write this record."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from adeproj.core.system.files import write_atomically
from adeproj.sandbox.git.repository import Repository

RECORDS = "hidden-files"
HIDDEN = "hidden"
FORCED = "forced"
"""An agent has had git track it while it was hidden, so being tracked does not bring it to light."""


class Record:
    """A file's state is `HIDDEN`, `FORCED`, or the hash of what an agent wrote into it."""

    def __init__(self, folder: Path) -> None:
        repository = Repository.of(folder)
        project = repository.project if repository else folder
        self._file = Path(settings.ADE_HOME, RECORDS, hashlib.sha256(bytes(project)).hexdigest())
        self._states = self._read()

    def state_of(self, path: Path) -> str | None:
        return self._states.get(str(path))

    def hidden_below(self, folder: Path) -> list[Path]:
        paths = (Path(name) for name, state in self._states.items() if state in (HIDDEN, FORCED))
        return [path for path in paths if path.is_relative_to(folder)]

    def save(self, changes: dict[Path, str | None]) -> None:
        """Store these states. None removes one."""
        if all(self.state_of(path) == state for path, state in changes.items()):
            return
        self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(self._file.with_suffix(".lock"), mode=0o600):
            states = self._read() | {str(path): state for path, state in changes.items()}
            kept = {name: state for name, state in states.items() if state and Path(name).exists()}
            write_atomically(self._file, json.dumps(kept))

    def _read(self) -> dict[str, str]:
        with suppress(FileNotFoundError):
            states: dict[str, str] = json.loads(self._file.read_bytes())
            return states
        return {}
