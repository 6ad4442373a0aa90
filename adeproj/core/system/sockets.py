"""Addressing a Unix socket."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LONGEST_ADDRESS = 100


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """A Unix socket's address has room for about a hundred bytes, so a longer path is reached through a link."""
    if len(os.fsencode(path)) <= LONGEST_ADDRESS:
        yield str(path)
        return
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        (link := Path(folder, "s")).symlink_to(path.absolute().parent)
        yield str(link / path.name)
