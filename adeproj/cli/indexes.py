"""`ade reindex`."""

from collections.abc import Iterator
from pathlib import Path

from adeproj.cli.startup import migrated
from adeproj.projects.models import Project
from adeproj.projects.services import find_project
from cto.memory.reindex import reindex


def rebuild(folder: Path | None) -> Iterator[str]:
    with migrated():
        for project in [find_project(folder)] if folder else list(Project.objects.all()):
            yield f"{project.name}: {reindex(project.id):,} passages"
