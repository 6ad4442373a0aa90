"""Noticing that a checkout has changed, cheaply enough to look every few seconds."""

import hashlib
from pathlib import Path

from adeproj.core.system.files import stamp_of
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.git.repository import Repository


def fingerprint_of(root: str) -> str | None:
    """Return a value that changes with the checkout's branch, commit and index, or None if it is gone. No git runs."""
    try:
        repository = Repository.of(Path(root))
    except (OSError, ValueError):
        return None
    if repository is None:
        return None
    head = agent_files.read(repository.own, "HEAD", 4096) or b""
    branch = head.decode(errors="replace").removeprefix("ref:").strip()
    own = (repository.own / name for name in ("index", "reftable/tables.list"))
    shared = (repository.common / name for name in (branch, "packed-refs", "reftable/tables.list"))
    state = [head, *map(stamp_of, (*own, *shared))]
    return f"sha256:{hashlib.sha256(repr(state).encode()).hexdigest()}"
