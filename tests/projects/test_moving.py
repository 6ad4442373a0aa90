"""A project follows its folder, and a subfolder stands for its repository."""

import shutil
from pathlib import Path

import pytest

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.cli.upkeep.doctor import examine
from adeproj.projects.git import marks
from adeproj.projects.models import Lane
from adeproj.projects.services import add_project
from adeproj.projects.team.roles import set_role
from tests.delegation.desk import Desk, commit, head
from tests.support.repos import git, make_repo
from tests.support.work import Worker, commits, runs
from tests.test_doctor import env, failures  # noqa: F401

NOT_FOUND = "This project's own repository was not found there. Check the path, or ask an admin."


@pytest.fixture
def ana(project):
    """An owner who is no admin."""
    set_role(project, user := users.add_user("ana"), Role.OWNER)
    return Desk(project, user)


def move_to(desk, folder):
    return {"id": str(desk.project.pk), "root": str(folder)}


def test_an_owner_follows_the_folder_and_its_lanes_keep_working(desk, ana, tmp_path):
    lane, _ = desk.new_lane(bell="ring")
    moved = desk.root.rename(tmp_path / "new place")
    assert ana.call("projects.list")["projects"][0]["folderMissing"]
    row = ana.call("projects.move", move_to(ana, moved))
    assert (row["root"], row["folderMissing"]) == (str(moved), False)
    folder = Lane.objects.get(pk=lane["laneId"]).folder
    assert folder.parent == moved / ".ade/worktrees"
    assert "prunable" not in git(moved, "worktree", "list")
    commit(folder, horn="honk")
    assert [file["path"] for file in desk.call("lanes.diff", lane)["files"]] == ["bell", "horn"]
    assert desk.approve(desk.call("lanes.land", lane)).status == "sent"
    assert (moved / "horn").read_text() == "honk\n"


def test_an_owner_who_is_no_admin_reaches_no_other_folder_and_learns_nothing(desk, ana, owner, tmp_path, settings):
    git(tmp_path, "clone", "-q", str(desk.root), "clone")
    other = Path(add_project(make_repo(tmp_path / "other"), owner).root)
    inside_other = shutil.copytree(desk.root, other / "planted")
    settings.ADE_HOME = tmp_path / "state"
    inside_state = shutil.copytree(desk.root, settings.ADE_HOME / "workspaces/planted")
    add_project(shutil.copytree(desk.root, tmp_path / "fork"), owner)
    moved_fork = (tmp_path / "fork").rename(tmp_path / "moved fork")
    (tmp_path / "loop").symlink_to("loop")
    copy = shutil.copytree(desk.root, tmp_path / "copy")
    assert "still at" in ana.refusal("projects.move", move_to(ana, copy))
    desk.root.rename(tmp_path / "moved")
    strangers = [make_repo(tmp_path / "stranger"), other, inside_other, inside_state, moved_fork]
    for folder in (*strangers, tmp_path / "clone", tmp_path / "absent", tmp_path / "loop", tmp_path):
        assert ana.refusal("projects.move", move_to(ana, folder)) == NOT_FOUND, folder


def test_a_member_can_not_move_it(desk, project, tmp_path):
    set_role(project, user := users.add_user("ben"), Role.MEMBER)
    member = Desk(project, user)
    assert "needs the owner role" in member.refusal("projects.move", move_to(desk, desk.root.rename(tmp_path / "new")))


def test_an_admin_may_choose_a_clone_but_no_other_repository(desk, owner, tmp_path):
    commit(desk.root, own="only here")
    _, lane = desk.new_lane()
    git(tmp_path, "clone", "-q", str(desk.root), "clone")
    other = add_project(make_repo(tmp_path / "other"), owner).root
    assert "belongs to the project other" in desk.refusal("projects.move", move_to(desk, other))
    assert "another repository" in desk.refusal("projects.move", move_to(desk, make_repo(tmp_path / "stranger")))
    assert "is a lane" in desk.refusal("projects.move", move_to(desk, lane))
    assert "not the top folder" in desk.refusal("projects.move", move_to(desk, desk.root / ".ade"))
    assert desk.call("projects.move", move_to(desk, tmp_path / "clone"))["root"] == str(tmp_path / "clone")
    assert marks.marked_in(tmp_path / "clone") == {desk.project.pk}


def test_choosing_a_copy_leaves_the_original_alone(desk, tmp_path):
    lane, original = desk.new_lane(bell="ring")
    before = head(original)
    desk.call("projects.move", move_to(desk, shutil.copytree(desk.root, tmp_path / "copy")))
    commit(Lane.objects.get(pk=lane["laneId"]).folder, horn="honk")
    assert head(original) == before
    assert git(original, "rev-parse", "--git-common-dir") == str(desk.root / ".git")


def test_adding_a_moved_folder_gives_its_project_back(desk, tmp_path):
    added = desk.call("projects.add", root=str(desk.root.rename(tmp_path / "new")))
    assert (added["id"], added["root"]) == (str(desk.project.pk), str(tmp_path / "new"))
    assert f"moved from {desk.root}" in added["notice"]


def test_adding_a_subfolder_says_that_the_whole_repository_is_the_project(desk, tmp_path):
    root = make_repo(tmp_path / "mono")
    (root / "web").mkdir()
    preview = desk.call("projects.previewAdd", root=str(root / "web"))
    assert len(desk.call("projects.list")["projects"]) == 1
    added = desk.call("projects.add", root=str(root / "web"))
    assert (added["root"], added["notice"]) == (preview["root"], preview["notice"])
    assert f"subfolder of the git repository {root}" in added["notice"]
    assert desk.call("projects.add", root=str(root))["notice"] is None


def test_the_doctor_names_a_missing_folder_and_the_way_out(env, desk, tmp_path):  # noqa: F811
    assert "Project" not in failures(examine(None))
    desk.root.rename(tmp_path / "new")
    assert f"ade project move {desk.root} NEW_FOLDER" in failures(examine(None))["Project"]


def test_the_command_line_explains_a_subfolder_and_moves_a_project_with_a_worker(new_product, model):
    product = new_product()
    root = make_repo(product.folder / "mono")
    (root / "web").mkdir()
    product.start("--project", str(root / "web"))
    assert f"subfolder of the git repository {root}" in product.log.read_text()
    cto = product.new_project().open()
    worker = Worker(cto, cto.call("work.spawn", {"checks": [{"kind": "command", "command": "grep 42 total.txt"}]}))
    moved = cto.root.rename(cto.root.with_name("moved"))
    assert "is missing" in cto.events("error", cto.say("Hello.", expect="failed"))[0]["message"]
    assert product.cli("project", "move", str(cto.root), str(moved)) == f"The project shop is now at {moved}."
    model.on("Set the total", runs(commits(42)))
    worker.say("Set the total.")
    assert worker.verdict()["stage"] == "verified"
    cto.say("Hello again.")
    assert str(moved) in model.turns("Hello again.")[-1].system
