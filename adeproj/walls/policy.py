"""Reading and locking what a project's owners have settled."""

from pathlib import Path
from uuid import UUID

from adeproj.projects.models import Project
from adeproj.walls import remotes
from adeproj.walls.models import Policy


def policy_of(project_id: UUID) -> Policy:
    """It is made before the project's first turn, so the remotes that it takes are none of an agent's making."""

    def own_remotes() -> list[str]:
        return remotes.presumed_own(Path(Project.objects.get(pk=project_id).root))

    return Policy.objects.get_or_create(pk=project_id, defaults={"own_remotes": own_remotes})[0]


def locked_policy(project_id: UUID) -> Policy:
    policy_of(project_id)
    return Policy.objects.select_for_update(no_key=True).get(pk=project_id)
