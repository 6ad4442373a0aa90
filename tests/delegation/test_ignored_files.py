"""What git ignores in a lane, and the server's own folder, which git is to ignore."""

import subprocess
import sys

import pytest

from adeproj.projects.services import add_project
from cto.mirror.sync import fresh_seat
from tests.support.clones import write
from tests.support.environments import accept
from tests.support.repos import commit_files, git, make_repo
from tests.support.work import Worker, decide, runs

IGNORED = {".gitignore": "*.sqlite3\nvendor/\n__pycache__/\n.env\n"}


def lost_with(door, lane):
    return (door.call("lanes.inspect", lane)["unsaved"] or {"files": []})["files"]


@pytest.mark.parametrize("name", ["dev.sqlite3", "vendor/a/notes", "__pycache__/notes", "vendor/\udce9"])
def test_an_ignored_file_is_deleted_only_with_a_yes_for_that_content(desk, name):
    commit_files(desk.root, IGNORED)
    lane, folder = desk.new_lane()
    write(folder / name, "a day's data")
    answer = desk.call("lanes.delete", lane)
    write(folder / name, "two days' data")
    assert desk.approve(answer).status == "held" and (folder / name).exists()
    draft = desk.approve(desk.call("lanes.delete", lane))
    assert (draft.payload["loses"]["files"], folder.exists()) == ([name.replace("\udce9", "\ufffd")], False)


def test_a_nested_repository_and_an_edit_that_git_overlooks_count(desk):
    commit_files(desk.root, IGNORED)
    lane, folder = desk.new_lane()
    make_repo(folder / "vendor/fork")
    git(folder, "update-index", "--assume-unchanged", "README.md")
    write(folder / "README.md", "Mine")
    assert {"README.md", "vendor/fork/README.md", "vendor/fork/.git/HEAD"} <= set(lost_with(desk, lane))


def test_what_a_test_run_leaves_needs_no_yes(desk):
    commit_files(desk.root, IGNORED | {"test_it.py": "def test_it(): pass\n"})
    lane, folder = desk.new_lane()
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, env=env, check=True, capture_output=True)
    assert (folder / ".pytest_cache").is_dir() and (folder / "__pycache__").is_dir()
    assert desk.call("lanes.delete", lane)["status"] == "sent"


def test_only_what_setup_made_and_nobody_changed_goes_unasked(cto, sandbox_works):
    commit_files(cto.root, IGNORED)
    write(cto.root / ".env", "MODE=test\n")
    setup = "mkdir -p vendor && echo 1 > vendor/library && echo migrated >> dev.sqlite3"
    accept(cto, setupCommand=setup, testCommand="true", copiedFiles=[".env"])

    def set_up(**lane):
        worker = Worker(cto, cto.call("work.spawn", lane))
        worker.reaches("waiting")
        return worker

    untouched, used = set_up(), set_up()
    assert (untouched.folder / "vendor/library").exists() and (untouched.folder / ".env").exists()
    assert cto.call("lanes.delete", untouched.lane)["status"] == "sent"
    for name in (".env", "dev.sqlite3", "vendor/patch"):
        write(used.folder / name, "Mine")
    assert lost_with(cto, used.lane) == [".env", "dev.sqlite3", "vendor/patch"]
    set_up(**used.lane)
    assert lost_with(cto, used.lane) == [".env", "dev.sqlite3", "vendor/patch"]


@pytest.mark.parametrize("clearing", ["clean -fdx", "clean -fdX", "clean -ffdx", "stash --all"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_the_servers_folder_stays_ignored(owner, tmp_path, clearing, is_linked):
    root = make_repo(tmp_path / "shop")
    (root / ".git/info/exclude").write_text("mine")
    if is_linked:
        git(root, "worktree", "add", "-q", root := tmp_path / "linked")
    for _ in range(2):
        add_project(root, owner)
    git(root, "worktree", "add", "-q", ".ade/worktrees/bells-123456")
    write(root / ".ade/cto/MEMORY.md", "Notes")
    git(root, *clearing.split(), "-q")
    for name in (".ade/cto/MEMORY.md", ".ade/worktrees/new/file", "mine"):
        write(root / name, "Written again")
    assert git(root, "status", "--porcelain") == ""
    assert (tmp_path / "shop/.git/info/exclude").read_text().count("/.ade/*") == 1


def test_an_older_project_gets_the_rules_and_its_identity_can_still_be_tracked(desk, thread):
    desk.call("cto.saveMemory", fact="Bells are made of brass.")
    desk.new_lane()
    (desk.root / ".git/info/exclude").unlink()
    git(desk.root, "clean", "-qfdx")
    fresh_seat(desk.project.pk)
    assert "brass" in (desk.root / ".ade/cto/MEMORY.md").read_text()
    (desk.root / ".ade/worktrees/.gitignore").unlink()
    write(desk.root / ".ade/cto/.gitignore", "*\n!identity.yaml\n")
    assert git(desk.root, "status", "--porcelain", "-uall") == "?? .ade/cto/identity.yaml"


def test_a_workers_stash_outlasts_the_projects_git_gc(cto, model, sandbox_works):
    model.on("Put it aside", runs("echo later > README.md && git stash -q && git rev-parse stash"))
    worker = Worker.spawn(cto, "Put it aside.")
    worker.verdict()
    stash = worker.events("tool_result")[0]["result"].strip()
    git(cto.root, "gc", "-q", "--prune=now")
    assert git(cto.root, "show", f"{stash}:README.md") == "later"
    assert decide(cto, cto.call("lanes.delete", worker.lane))["status"] == "sent"
    assert stash not in git(cto.root, "show-ref")
