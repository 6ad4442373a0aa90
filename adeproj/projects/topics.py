from uuid import UUID

from adeproj.core.background.broadcast import announce


def of_project(project_id: UUID) -> str:
    """Something changed that the project's pages show outside a transcript."""
    return f"project.{project_id}"


def announce_project(project_id: UUID) -> None:
    announce(of_project(project_id))
