"""The sections that the system prompt of every chat in a project has: the CTO's, a worker's and a plain chat's.

To add one, decorate a function with `@project_prompt.section(ID, TITLE)`, in a module that its app imports when it is
ready. It runs before each turn, so it must be quick, and give the same text for as long as its subject is the same.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from adeproj.chat.context import repository_prompt
from adeproj.chat.context.budget import Budget
from adeproj.projects.models import Project
from adeproj.providers.host_config import HostConfig
from adeproj.providers.profiles import PROFILES
from adeproj.providers.repository_docs import RepositoryDocs


@dataclass(frozen=True, kw_only=True)
class Reader:
    """The chat for which the sections are written."""

    project: Project
    folder: Path
    """The checkout in which it works."""
    provider: str
    config: HostConfig
    budget: Budget
    wants_repository_docs: bool = True
    replaces_prompt: bool = False
    """Its creator wrote the whole prompt, so it gets no section that they did not ask for."""


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    content: str


@dataclass(frozen=True)
class ProjectPrompt:
    sections: list[Section]
    repository_docs: RepositoryDocs

    @property
    def text(self) -> str:
        return "\n\n".join(f"# {each.title}\n{each.content}" for each in self.sections)


Writer = Callable[[Reader], str]
_writers: dict[str, tuple[str, Writer]] = {}


def section(section_id: str, title: str) -> Callable[[Writer], Writer]:
    """Register the function that writes a section. If it returns nothing, the section is left out."""

    def register(write: Writer) -> Writer:
        _writers[section_id] = (title, write)
        return write

    return register


def for_reader(reader: Reader) -> ProjectPrompt:
    """Return the registered sections, followed by the repository's own instructions and skills."""
    writers = {} if reader.replaces_prompt else _writers
    sections = [Section(key, title, write(reader)) for key, (title, write) in sorted(writers.items())]
    docs = RepositoryDocs()
    if reader.wants_repository_docs:
        loader = PROFILES[reader.provider].own_loader
        told = repository_prompt.write(reader.folder, loader, reader.config, reader.budget)
        sections.append(Section("instructions", "The repository's instructions", told.instructions))
        sections.append(Section("skills", "The repository's skills", told.skills))
        docs = told.docs
    return ProjectPrompt([each for each in sections if each.content], docs)
