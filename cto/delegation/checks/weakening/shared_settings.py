"""The part that decides what a test command runs, in files that are mostly about other things."""

import json
import re
import tomllib
from collections.abc import Callable


def _of_package(text: str) -> object:
    package = json.loads(text)
    scripts = {name: script for name, script in package.get("scripts", {}).items() if "test" in name}
    return scripts | {name: package[name] for name in ("jest", "mocha", "ava") if name in package}


def _of_pyproject(text: str) -> object:
    tools = tomllib.loads(text).get("tool", {})
    return {name: settings for name, settings in tools.items() if name in ("pytest", "tox")}


def _of_setup(text: str) -> object:
    return re.findall(r"^\[tool:pytest\].*(?:\n(?!\[).*)*", text, re.MULTILINE)


def _of_makefile(text: str) -> object:
    rules = re.findall(r"^(\w[\w .-]*+):(.*(?:\n\t.*)*)", text, re.MULTILINE)
    return [(targets, rule) for targets, rule in rules if re.search(r"\b(?:tests?|check)(?![a-z])", targets)]


READERS: dict[str, Callable[[str], object]] = {
    "package.json": _of_package,
    "composer.json": _of_package,
    "pyproject.toml": _of_pyproject,
    "setup.cfg": _of_setup,
    "Makefile": _of_makefile,
}
