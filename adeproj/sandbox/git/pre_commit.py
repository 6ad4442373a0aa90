"""What the hooks of the pre-commit tool need in a sandbox: the Python that installed them, and their environments."""

import os
import re
import shlex
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import yaml

from adeproj.sandbox.filesystem import agent_files

DATABASE = ".cache/pre-commit/db.db"
"""Within a home. It says in which folder each repository of hooks is installed."""
_LARGEST = 1024 * 1024
_INSTALL_PYTHON = re.compile(rb"^INSTALL_PYTHON=(.+)$", re.MULTILINE)
_TABLE = "CREATE TABLE IF NOT EXISTS repos (repo TEXT, ref TEXT, path TEXT, PRIMARY KEY (repo, ref))"
_LOGIN = re.compile(r"https?://[^/\s]*@|://[^/\s]*:[^/\s]*@", re.IGNORECASE)  # over HTTP, a name may be a token
Row = tuple[str, str, str]
Hook = dict[str, object]


def interpreters(hooks: Path) -> set[Path]:
    """Return the Pythons that the hooks in a folder were installed with."""
    scripts = (agent_files.read(hooks, hook.name, _LARGEST) or b"" for hook in hooks.glob("*"))
    lines = (os.fsdecode(line) for script in scripts for line in _INSTALL_PYTHON.findall(script))
    with suppress(ValueError):
        return {Path(word) for line in lines for word in shlex.split(line)[:1]}
    return set()


def installed_for(project: Path) -> list[Row]:
    """Return the rows of the account's cache that the project's folder names. The others may be private."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pre-commit")
    database = Path(os.environ.get("PRE_COMMIT_HOME") or cache, "db.db")
    if not (database.is_file() and (hooks := _hooks_by_address(project))):
        return []
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
        rows: list[Row] = db.execute("SELECT repo, ref, path FROM repos").fetchall()
        return [row for row in rows if _is_wanted(row, hooks)]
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


def _is_wanted(row: Row, hooks: dict[str, list[Hook]]) -> bool:
    """pre-commit names a row by a repository's address, and after a colon a hook's additional dependencies."""
    name, _, folder = row
    if _LOGIN.search(name):
        return False
    for address, used in hooks.items():
        if name == address:
            return True
        if name.startswith(f"{address}:"):
            manifest = _mappings(_load(Path(folder), ".pre-commit-hooks.yaml"))
            named = sorted(name.removeprefix(f"{address}:").split(","))
            if any(named == _dependencies(hook, manifest) for hook in used):
                return True
    return False


def _dependencies(hook: Hook, manifest: list[Hook]) -> list[str]:
    """Return them sorted and split at commas, which a version's range has too. The manifest has the default."""
    default = next((each for each in manifest if each.get("id") == hook.get("id")), {})
    names = (default | hook).get("additional_dependencies")
    texts = [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
    return sorted(part for text in texts for part in text.split(","))


def _hooks_by_address(project: Path) -> dict[str, list[Hook]]:
    config = _load(project, ".pre-commit-config.yaml")
    hooks: dict[str, list[Hook]] = {}
    for entry in _mappings(config.get("repos") if isinstance(config, dict) else None):
        if isinstance(address := entry.get("repo"), str):
            hooks.setdefault(address, []).extend(_mappings(entry.get("hooks")))
    return hooks


def _mappings(listed: object) -> list[dict[str, object]]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _load(folder: Path, name: str) -> object:
    with suppress(yaml.YAMLError, RecursionError, ValueError):  # pre-commit reports a bad file
        return yaml.safe_load(agent_files.read(folder, name, _LARGEST) or b"")
    return None
