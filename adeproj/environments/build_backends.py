"""Finding the packages in uv's cache with which a checkout's own code is built.

uv unpacks them without bytecode, into an environment that it throws away. So each build compiles them anew, which is
half of its time, unless the cache holds their bytecode.
"""

import re
import tomllib
from collections import defaultdict
from pathlib import Path

from packaging.utils import canonicalize_name

from adeproj.environments.detection.source import listed, table
from adeproj.sandbox.filesystem import agent_files

LARGEST_MANIFEST = 2**20
_UNPACKED = ".cache/uv/archive-v*/*/*.dist-info"
_DEFAULT_BACKEND = "setuptools"
_NAME = re.compile(r"[\w.-]+")
_ALWAYS_REQUIRED = re.compile(r"^Requires-Dist: *([\w.-]+)(?!.*\bextra *==)", re.MULTILINE)


def unpacked_for(project: Path, home: Path) -> list[Path]:
    """Return the folders, within the home, of a project's build requirements and of all that these require."""
    records = defaultdict(list)
    for record in home.glob(_UNPACKED):
        records[canonicalize_name(record.name.partition("-")[0])].append(record.relative_to(home))
    waiting = _build_requirements(project) if records else []
    folders = []
    while waiting:
        for record in records.pop(canonicalize_name(waiting.pop()), []):
            folders.append(record.parent)
            waiting += _ALWAYS_REQUIRED.findall(_text_of(home, f"{record}/METADATA"))
    return sorted(folders)


def _build_requirements(project: Path) -> list[str]:
    try:
        manifest = tomllib.loads(_text_of(project, "pyproject.toml"))
    except ValueError:
        return []
    required = listed(table(manifest, "build-system").get("requires")) or [_DEFAULT_BACKEND]
    return [found[0] for each in required if (found := _NAME.match(str(each)))]


def _text_of(folder: Path, name: str) -> str:
    return (agent_files.read(folder, name, LARGEST_MANIFEST) or b"").decode("utf-8-sig", errors="replace")
