"""What the hooks of the pre-commit tool need in a sandbox: the Python that installed them, and their environments."""

import os
import re
import shlex
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import yaml

from adeproj.sandbox import agent_files

DATABASE = ".cache/pre-commit/db.db"
"""Within a home. It says in which folder each repository of hooks is installed."""
_LARGEST = 1024 * 1024
_INSTALL_PYTHON = re.compile(rb"^INSTALL_PYTHON=(.+)$", re.MULTILINE)
_TABLE = "CREATE TABLE IF NOT EXISTS repos (repo TEXT, ref TEXT, path TEXT, PRIMARY KEY (repo, ref))"
Row = tuple[str, str, str]


def interpreters(hooks: Path) -> set[Path]:
    """Return the Pythons that the hooks in a folder were installed with."""
    scripts = (agent_files.read(hooks, hook.name, _LARGEST) or b"" for hook in hooks.glob("*"))
    lines = (os.fsdecode(line) for script in scripts for line in _INSTALL_PYTHON.findall(script))
    with suppress(ValueError):
        return {Path(word) for line in lines for word in shlex.split(line)[:1]}
    return set()


def installed_for(checkout: Path) -> list[Row]:
    """Return the rows of the account's cache that this checkout's configuration names. The others may be private."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pre-commit")
    database = Path(os.environ.get("PRE_COMMIT_HOME") or cache, "db.db")
    config = agent_files.read(checkout, ".pre-commit-config.yaml", _LARGEST) or b""
    if not (database.is_file() and (wanted := _repositories_in(config))):
        return []
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
        rows: list[Row] = db.execute("SELECT repo, ref, path FROM repos").fetchall()
        return [row for row in rows if any(_is_of(row, address, config) for address in wanted)]
    return []


def programs_in(row: Row) -> list[Path]:
    """Return the interpreters of a row's environments, which are links to where they are installed."""
    return list(Path(row[2]).glob("py_env-*/bin/python"))


def add_to_home(home: Path, rows: list[Row]) -> None:
    """Add the rows to the home's own database. pre-commit installs whatever else it needs in that home."""
    saved = agent_files.read(home, DATABASE, _LARGEST)
    with suppress(sqlite3.Error), closing(sqlite3.connect(":memory:")) as db:
        if saved:
            db.deserialize(saved)
        db.set_progress_handler(lambda: 1, _LARGEST)  # an agent's trigger could run for ever
        with db:
            db.execute(_TABLE)
            db.executemany("INSERT OR IGNORE INTO repos VALUES (?, ?, ?)", rows)
        if db.total_changes:
            agent_files.write(home, DATABASE, db.serialize())


def _is_of(row: Row, address: str, config: bytes) -> bool:
    """A hook's additional dependencies follow its repository's address. They alone tell local hooks apart."""
    if not f"{row[0]}:".startswith(f"{address}:"):
        return False
    return address != "local" or all(name.encode() in config for name in row[0].partition(":")[2].split(","))


def _repositories_in(config: bytes) -> set[str]:
    with suppress(yaml.YAMLError, RecursionError, TypeError, KeyError, ValueError):  # pre-commit reports a bad file
        addresses = (entry["repo"] for entry in yaml.safe_load(config)["repos"])
        return {address for address in addresses if isinstance(address, str) and _is_one_repository(address)}
    return set()


def _is_one_repository(address: str) -> bool:
    """A scheme or a host alone would match every row that begins with it."""
    return address == "local" or "/" in address
