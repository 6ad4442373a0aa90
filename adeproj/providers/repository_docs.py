"""Dividing a repository's instruction files and skills between the server and a runtime, so that each is given once.

The server puts them in the prompt, and a runtime's own loader is switched off wherever it can be.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from adeproj.providers.host_config import HostConfig


@dataclass(frozen=True, kw_only=True)
class RepositoryDocs:
    """What a runtime is told when the server sees to the repository's files. Names are relative to the checkout."""

    text: str = ""
    """The part of the system prompt that holds the instructions."""
    entry_points: tuple[str, ...] = ()
    """The instruction files that the server has dealt with."""
    handed_over: tuple[str, ...] = ()
    """Those of them that the runtime must put in its prompt itself."""


@dataclass(frozen=True, kw_only=True)
class OwnLoader:
    """Patterns for the files that a runtime loads in any case, so that the server must not repeat them."""

    always: tuple[str, ...] = ()
    with_project_settings: tuple[str, ...] = ()
    on_demand: tuple[str, ...] = ()
    """It loads these when the agent first reads a file beside or below them."""
    if_handed_over: tuple[str, ...] = ()
    """It would load these on demand, unless it was told to load them at its start."""

    def loads(self, names: list[str], config: HostConfig) -> bool:
        """Tell whether it loads a file, which has all of these names, at its start."""
        patterns = (*self.always, *(self.with_project_settings if config.loads("project") else ()))
        return bool(matching(names, patterns))


def matching(names: list[str], patterns: tuple[str, ...]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]
