"""What a checkout's hooks need to know. It may hold a token, so it is kept in the user's own state folder."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from adeproj import home
from adeproj.cli.coding_agents.server import Server
from adeproj.core.system.files import write_atomically

_FILE = "link.json"


@dataclass(frozen=True)
class Link:
    server: Server
    user: str
    may_add: bool
    since: float
    """When the hooks were installed. What was said before that is imported only after a preview."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / _FILE).read_bytes())
        return cls(**saved | {"server": Server(**saved["server"])})

    def save(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(folder / _FILE, json.dumps(asdict(self)))


def folder_for(checkout: Path) -> Path:
    """Return the folder with a checkout's link, and with how far each of its sessions has been sent."""
    return home.find_home() / "hooks" / hashlib.sha256(os.fsencode(checkout)).hexdigest()[:16]
