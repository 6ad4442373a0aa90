"""The project scan follows the repository."""

from pathlib import Path

import pytest

from cto.scanning.rescan import projects_to_scan
from cto.scanning.scan import run_project_scan
from tests.support.repos import git
from tests.support.waiting import until


@pytest.mark.parametrize(
    "change",
    [
        ("commit", "--allow-empty", "-qm", "Switch to kroner"),
        ("switch", "-qc", "other"),
        ("reset", "-q", "--soft", "HEAD~"),
        ("rm", "-q", "README.md"),
    ],
    ids=lambda change: change[0],
)
def test_a_scan_is_due_only_after_the_repository_has_changed(project, change):
    git(project.root, "commit", "--allow-empty", "-qm", "Second")
    run_project_scan(project.pk)
    assert projects_to_scan() == []
    git(project.root, *change)
    assert projects_to_scan() == [project.pk]
    run_project_scan(project.pk)
    assert projects_to_scan() == []


def test_a_missing_folder_is_not_scanned(project, tmp_path):
    run_project_scan(project.pk)
    Path(project.root).rename(tmp_path / "moved")
    assert projects_to_scan() == []


def test_the_cto_learns_of_a_commit_by_itself(cto, model):
    git(cto.root, "commit", "--allow-empty", "-qm", "Switch to kroner")
    until(lambda: "Switch to kroner" in cto.call("cto.previewSystemPrompt")["prompt"], "the scan follows")
    cto.say("Good morning.")
    assert "Switch to kroner" in model.turns("Good morning.")[0].system
