"""Finding a checkout's skills. Only their names and descriptions are read, never their hooks or other settings."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

import yaml

from adeproj.core.text import one_line, shorten
from adeproj.projects.git.tracked_files import TrackedFiles

FOLDERS = tuple(
    f".{program}/skills" for program in ("agents", "claude", "codex", "cursor", "factory", "opencode", "pi")
)
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    file: str
    aliases: list[str]
    """Each path in `FOLDERS` that leads to it, or to a skill of the same name."""


def skills_in(files: TrackedFiles) -> list[Skill]:
    """Return each tracked skill once, but for those that only a person may start."""
    found: dict[str, Skill] = {}
    for path, target in _skill_files(files):
        if (text := files.read(target)) is None:
            continue
        fields = _front_matter(text)
        if fields.get("disable-model-invocation", "").lower() == "true":
            continue
        name = shorten(fields.get("name") or PurePosixPath(path).parent.name, LONGEST_NAME)
        description = shorten(fields.get("description", ""), LONGEST_DESCRIPTION)
        found.setdefault(name, Skill(name, description, target, aliases=[])).aliases.append(path)
    return list(found.values())


@lru_cache(maxsize=32)
def _skill_files(files: TrackedFiles) -> list[tuple[str, str]]:
    """Return each skill's path, with the tracked file to which it leads. Any folder on the way may be a link."""
    paths = (file for folder in FOLDERS for file in sorted((files.folder / folder).glob("*/SKILL.md")))
    names = (path.relative_to(files.folder).as_posix() for path in paths)
    return [(name, target) for name in names if (target := files.resolve(name))]


@lru_cache(maxsize=512)
def _front_matter(text: str) -> dict[str, str]:
    if not (match := _FRONT_MATTER.match(text)):
        return {}
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = dict(_FIELD.findall(match[1]))  # agents accept a bare colon in a description, which YAML does not
    if not isinstance(fields, dict):
        return {}
    return {key: one_line(value) for key, value in fields.items() if isinstance(value, str)}
