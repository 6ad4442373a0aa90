"""Turning what is found in the repository into a proposal."""

from pathlib import Path

from adeproj.core.background import jobs
from adeproj.core.errors import Refusal
from adeproj.core.text import storable
from adeproj.environments.detection import Detected, detect
from adeproj.projects.topics import announce_project
from cto.delegation.environment import services
from cto.delegation.models import Environment

Status = Environment.Status


def detect_and_propose(row: Environment, claim: jobs.Claim) -> None:
    try:
        with jobs.faults_as_refusals():
            commit = services.base_commit_of(row.project)
            found = detect(Path(row.project.root), commit, is_vouched_for=row.is_vouched_for) if commit else Detected()
    except Refusal as refusal:
        found = Detected(notes=[f"The repository could not be read. {refusal}"])
    with claim.holding():
        now = services.locked(row.pk)
        is_news = bool(now.proposed_by) or found != now.found  # or an owner has put it away already
        now.detected = storable(found.dump())
        now.is_detecting = now.due_at != row.due_at and not found.settings.test_command  # it has changed meanwhile
        now.is_vouched_for &= now.is_detecting
        now.save(update_fields=("detected", "is_detecting", "is_vouched_for"))
        if is_news and (found.settings.setup_command or found.settings.test_command):
            _propose(now, found)
        elif now.status != Status.PROPOSED:
            Environment.objects.filter(pk=row.pk).update(proposed_by="")
        announce_project(row.pk)


def _propose(row: Environment, found: Detected) -> None:
    """Settings that were made by hand stand, unless an owner has asked for the repository to be read again."""
    saved = services.saved_settings(row.pk)
    if row.proposed_by:
        kept = {"variables": saved.variables | found.settings.variables, "copied_files": saved.copied_files}
        wanted = found.settings.model_copy(update=kept | {"services": found.settings.services or saved.services})
        services.put_before_owners(row, wanted, by=row.proposed_by, reason="")
    elif row.status == Status.NONE and not (saved.setup_command and saved.test_command):
        Environment.objects.filter(pk=row.pk).update(status=Status.PROPOSED)
