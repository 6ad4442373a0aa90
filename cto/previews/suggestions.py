"""Suggesting a run command from a lane's files. An agent wrote those, so none of their text gets into the command."""

import json
import re
from pathlib import Path

from adeproj.environments.detection.source import table
from adeproj.sandbox.filesystem import agent_files

LARGEST_MANIFEST = 2**20
_NODE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
_PYTHONS = {"uv.lock": "uv run --no-sync python", "poetry.lock": "poetry run python"}
# These ignore the variable PORT, which most other servers read.
_NEEDS_OPTION = re.compile(r"\b(vite|astro|ng serve|webpack serve|webpack-dev-server|gatsby develop)\b[^&|;]*$")


def suggest(folder: Path, setup_command: str) -> str | None:
    return _for_django(folder, setup_command) or _for_node(folder)


def _for_django(folder: Path, setup_command: str) -> str | None:
    if not _has(folder, "manage.py"):
        return None
    managed = (python for lockfile, python in _PYTHONS.items() if _has(folder, lockfile))
    python = next(managed, ".venv/bin/python" if ".venv" in setup_command else "python3")
    return f"{python} manage.py runserver $PORT"


def _for_node(folder: Path) -> str | None:
    try:
        scripts = table(json.loads(agent_files.read(folder, "package.json", LARGEST_MANIFEST) or b"{}"), "scripts")
    except (ValueError, RecursionError):
        return None
    if not (script := next((name for name in ("dev", "start") if name in scripts), None)):
        return None
    manager = next((name for lockfile, name in _NODE_MANAGERS.items() if _has(folder, lockfile)), "npm")
    if not _NEEDS_OPTION.search(str(scripts[script])[-1000:]):
        return f"PORT=$PORT {manager} run {script}"
    separator = " --" if manager == "npm" else ""
    return f"{manager} run {script}{separator} --port $PORT"


def _has(folder: Path, name: str) -> bool:
    return (folder / name).is_file()
