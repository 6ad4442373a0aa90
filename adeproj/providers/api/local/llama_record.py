"""The file through which the other processes of a host find the `llama-server` that `ade serve` runs.

It counts only while its writer holds a lock on it, which the system releases however the writer ends.
"""

import fcntl
import json
import socket
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from adeproj.core.system.files import write_atomically
from adeproj.providers.protocol import Credentials

NAME = f"local-model-{socket.gethostname()}.json"  # hosts may share the folder, but not a loopback address

_held: dict[Path, BinaryIO] = {}


def publish(home: Path, credentials: Credentials) -> None:
    if read(home) != credentials:
        write_atomically(home / NAME, json.dumps(dict(credentials)))
        if home in _held:
            _held[home].close()
        _held[home] = (home / NAME).open("r+b")
        fcntl.flock(_held[home], fcntl.LOCK_EX)


def read(home: Path) -> dict[str, str]:
    with suppress(FileNotFoundError), (home / NAME).open("rb") as record:
        try:
            fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return dict(json.load(record))
    return {}
