"""The package managers that the server knows. To add one, write its `plan` and give it a row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from adeproj.environments.detection import cargo, go, node, python
from adeproj.environments.detection.part import Part
from adeproj.environments.detection.source import Source
from adeproj.environments.detection.workflows import Job


@dataclass(frozen=True)
class Manager:
    name: str
    language: str
    """Of the rows for one language, the first that applies to a folder is taken."""
    files: tuple[str, ...]
    """Patterns for its manifests, lockfiles and settings. While those stay the same, so does what it installs."""
    applies: Callable[[Source], bool]
    plan: Callable[[Source, list[Job]], Part | None]


def _has(*names: str) -> Callable[[Source], bool]:
    return lambda source: any(map(source.has, names))


_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", ".python-version")
_NODE = ("package.json", ".npmrc", "*.patch")
MANAGERS = (
    Manager("uv", "Python", (*_PYTHON, "uv.lock", "uv.toml"), _has("uv.lock"), python.uv),
    Manager("poetry", "Python", (*_PYTHON, "poetry.lock", "poetry.toml"), python.uses_poetry, python.poetry),
    Manager(
        "pip",
        "Python",
        (*_PYTHON, "*requirements*.txt", "requirements/*", "*constraints*.txt"),
        python.is_python,
        python.pip,
    ),
    Manager("pnpm", "Node", (*_NODE, "pnpm-*.yaml"), partial(node.uses, "pnpm", "pnpm-lock.yaml"), node.pnpm),
    Manager("yarn", "Node", (*_NODE, "yarn.lock", ".yarnrc*"), partial(node.uses, "yarn", "yarn.lock"), node.yarn),
    Manager("npm", "Node", (*_NODE, "package-lock.json", "npm-shrinkwrap.json"), _has("package.json"), node.npm),
    Manager("cargo", "Rust", ("Cargo.toml", "Cargo.lock"), _has("Cargo.toml"), cargo.cargo),
    Manager("go", "Go", ("go.mod", "go.sum"), _has("go.mod"), go.go),
)
OTHER_TEST_COMMANDS = {
    "pom.xml": "mvn test",
    "build.gradle": "gradle test",
    "build.gradle.kts": "gradle test",
    "Gemfile": "bundle exec rake test",
    "mix.exs": "mix test",
    "Package.swift": "swift test",
}
"""For tools that have no row. Their first trial names the hosts that they want."""
