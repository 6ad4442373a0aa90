"""Facts about the repository, read with git and no model."""

import glob
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.core.text import shorten, storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.git import TITLE, GitError, git
from adeproj.projects.git.fingerprints import fingerprint_of
from adeproj.projects.git.tracked_files import tracked_in
from adeproj.search.text.erasing import ERASED
from cto import seats
from cto.context.project_scan import ProjectScan, scanned
from cto.delegation.models import Environment
from cto.models import Seat
from cto.scanning.readme import readme_excerpt


def run_project_scan(project_id: UUID) -> ProjectScan:
    project = seats.seat_of(project_id).project
    fingerprint = fingerprint_of(project.root)  # first, so that a change during the scan leads to another
    found = _scan(Path(project.root), Environment.of(project_id).found.settings.test_command)
    scan: ProjectScan = provision_of(project_id).mask.apply_within(found)
    with transaction.atomic():
        seat = Seat.objects.select_for_update(no_key=True).filter(pk=project_id)
        if earlier := seat.values_list("scan", flat=True).first():
            scan = _without_forgotten(scan, ProjectScan.model_validate(earlier))
        seat.update(scan=storable(scan.dump()) | {"fingerprint": fingerprint})
    scanned.send(Seat, project=project)
    return scan


def _without_forgotten(scan: ProjectScan, earlier: ProjectScan) -> ProjectScan:
    """Keep each text from which words were forgotten as it is, since the repository still has those words."""
    blotted = [text for text in (earlier.readme, *earlier.recent_commits) if text and ERASED in text]
    patterns = {text: "*".join(map(glob.escape, text.split(ERASED))) for text in blotted}

    def as_before(text: str) -> str:
        return next((old for old, pattern in patterns.items() if fnmatchcase(text, pattern)), text)

    readme = scan.readme and as_before(scan.readme)
    return scan.model_copy(update={"readme": readme, "recent_commits": list(map(as_before, scan.recent_commits))})


def _scan(root: Path, test_command: str) -> ProjectScan:
    tracked = tracked_in(root)  # which spares the next turn that call
    files = [PurePosixPath(name) for name in sorted(tracked.names)]
    top_level = sorted({file.parts[0] + ("/" if len(file.parts) > 1 else "") for file in files})
    log = git(root, "log", "--ignore-missing", "-8", f"--format=%h %as {TITLE}", "HEAD", "--")
    return ProjectScan(
        scanned_at=timezone.now(),
        branch=git(root, "branch", "--show-current"),
        file_count=len(files),
        file_types=dict(Counter(file.suffix for file in files if file.suffix).most_common(8)),
        top_level=top_level[:40],
        uncommitted_files=_count_uncommitted(root),
        recent_commits=[shorten(line, 100) for line in log.splitlines()],
        suggested_test_command=test_command or None,
        readme=readme_excerpt(tracked),
    )


def _count_uncommitted(root: Path) -> int | None:
    try:
        return len(git(root, "status", "--porcelain", "--ignore-submodules").splitlines())
    except GitError:  # it may need a filter that does not work in the sandbox
        return None
