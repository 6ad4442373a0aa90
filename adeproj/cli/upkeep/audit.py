"""`ade audit`."""

from adeproj.cli.startup import migrated
from adeproj.walls import audit


def verify(noted: str) -> str:
    with migrated():
        pass  # a long log must not keep a starting server waiting for the lock
    head = audit.verify(noted=noted.strip().lower())
    if not head.entries:
        return "The audit log is empty."
    return f"The audit log is whole, up to entry {head.entries}. Keep its hash for `--noted`:\n{head.hash}"
