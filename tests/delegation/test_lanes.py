import shutil

import pytest

from adeproj.projects.services import add_project, find_project
from tests.delegation.desk import Desk, commit, head
from tests.support.repos import git, make_remote


def names(desk, **args):
    return [lane["name"] for lane in desk.call("lanes.list", args)["lanes"]][1:]


def test_a_lane_is_made_inspected_renamed_archived_and_deleted_and_leaves_nothing(desk):
    lane, folder = desk.new_lane("--Bells & 铃 ../..")
    assert (folder.parent, git(desk.root, "status", "--porcelain")) == (desk.root / ".ade/worktrees", "")
    assert desk.call("lanes.inspect", lane)["status"]["head"] == head(desk.root)
    desk.call("lanes.rename", lane, name="Horns")
    desk.call("lanes.archive", laneId="Horns")
    assert (names(desk), names(desk, includeArchived=True)) == ([], ["Horns"])
    assert desk.call("lanes.delete", lane)["status"] == "sent"
    assert (folder.exists(), git(desk.root, "branch"), len(git(desk.root, "worktree", "list").splitlines())) == (
        False,
        "* main",
        1,
    )
    assert "listLanes" in desk.refusal("lanes.inspect", lane)


def test_the_primary_lane_stays_as_it_is(desk):
    primary = {"laneId": desk.call("lanes.list")["lanes"][0]["laneId"]}
    assert all("primary" in desk.refusal(f"lanes.{verb}", primary) for verb in ("delete", "archive", "land"))


@pytest.mark.parametrize(
    "work", ["new file", "edit", "commit", "commit on another branch", "commit whose folder is gone"]
)
def test_unsaved_work_is_deleted_only_with_a_yes(desk, work):
    lane, folder = desk.new_lane(**({"bell": "ring"} if "commit" in work else {}))
    if work in ("new file", "edit"):
        (folder / ("README.md" if work == "edit" else "new")).write_text("mine")
    elif "branch" in work:
        desk.call("git.checkoutBranch", lane, branch="other", create=True)
        git(folder, "reset", "-q", "--hard", "main")
    elif "gone" in work:
        shutil.rmtree(folder)
    answer = desk.call("lanes.delete", lane)
    assert (answer["status"], names(desk)) == ("held", ["Bells"])
    assert (desk.approve(answer).status, names(desk), folder.exists()) == ("sent", [], False)


def test_a_yes_does_not_cover_work_that_came_after_it_was_asked_for(desk):
    lane, folder = desk.new_lane(bell="ring")
    answer = desk.call("lanes.delete", lane)
    (folder / "later").write_text("mine")
    assert "has changed since" in desk.approve(answer).problem
    assert (folder / "later").exists()


def test_pushed_work_needs_no_yes_to_delete_but_does_to_reach_main(desk, tmp_path):
    git(desk.root, "remote", "add", "origin", make_remote(tmp_path / "own.git"))
    lane, _ = desk.new_lane(bell="ring")
    assert desk.call("git.push", lane)["status"] == "sent"
    assert desk.call("git.push", lane, force=True)["status"] == "held"
    assert desk.call("lanes.delete", lane)["status"] == "sent"


def test_case_16_a_project_in_a_linked_worktree_gets_a_fresh_one_or_a_clear_error(desk, owner, tmp_path):
    git(desk.root, "worktree", "add", "-q", "-b", "side", tmp_path / "linked")
    linked, before = Desk(add_project(tmp_path / "linked", owner), owner), head(desk.root)
    lane, folder = linked.new_lane()
    (folder / "bell").write_text("ring")
    assert linked.call("git.commit", lane, message="Ring")["ahead"] == 1
    (tmp_path / "linked/.ade/worktrees").rename(tmp_path / "moved")
    (tmp_path / "linked/.ade/worktrees").write_text("in the way")
    assert "No lane could be made" in linked.refusal("lanes.create", name="Horns")
    assert (head(desk.root), head(linked.root), names(linked)) == (before, before, ["Bells"])


def test_a_local_landing_waits_for_a_yes_and_leaves_unfinished_work_alone(desk):
    lane, folder = desk.new_lane(bell="ring")
    commit(desk.root, horn="honk")
    (desk.root / "README.md").write_text("unfinished")
    answer = desk.call("lanes.land", lane)
    (folder / "later").write_text("unseen")
    assert not (desk.root / "bell").exists()
    assert desk.approve(answer).status == "sent"
    assert git(desk.root, "ls-files").split() == ["README.md", "bell", "horn", "pyproject.toml"]
    assert (desk.root / "README.md").read_text() == "unfinished"
    commit(folder, later="seen")
    assert [file["path"] for file in desk.call("lanes.diff", lane)["files"]] == ["later"]


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("committed", 'conflicts with main in "bell"'),
        ("staged", "has uncommitted changes to bell"),
        ("new", "would overwrite bell"),
    ],
)
def test_a_landing_that_clashes_changes_nothing(desk, state, cause):
    lane, _ = desk.new_lane(bell="ring")
    answer = desk.call("lanes.land", lane)
    (desk.root / "bell").write_text("dong\n")
    if state == "staged":
        git(desk.root, "add", "bell")
    before = commit(desk.root, bell="dong") if state == "committed" else head(desk.root)
    assert cause in desk.approve(answer).problem
    assert (head(desk.root), (desk.root / "bell").read_text()) == (before, "dong\n")


def test_a_conflict_is_told_before_anyone_is_asked_for_a_yes(desk):
    lane, _ = desk.new_lane(bell="ring")
    commit(desk.root, bell="dong")
    assert "conflicts with main in bell" in desk.refusal("lanes.land", lane)


@pytest.mark.parametrize("action", ["lanes.land", "lanes.delete"])
def test_a_later_draft_for_a_lane_takes_the_place_of_the_earlier(desk, action):
    (lane, folder), (other, _) = desk.new_lane(bell="ring"), desk.new_lane("Horns", horn="honk")
    desk.call(action, other)
    desk.call(action, lane)
    commit(folder, bell="ring ring")
    desk.call(action, lane)
    _, earlier, _ = drafts = desk.call("walls.listRequests")["requests"]
    assert [draft["status"] for draft in drafts] == ["held", "withdrawn", "held"]
    yes = {"id": earlier["id"], "payloadHash": earlier["payloadHash"], "decision": "approve"}
    assert "was withdrawn" in desk.refusal("walls.decide", yes)


def test_a_lanes_diff_names_its_new_files_and_its_folder_finds_the_project(desk):
    lane, folder = desk.new_lane(bell="ring")
    (folder / "horn").touch()
    assert (desk.call("lanes.diff", lane)["untracked"], find_project(folder)) == (["horn"], desk.project)


@pytest.mark.parametrize(
    "name", ["--orphan", "-b", "a..b", "@{-1}", "HEAD", "refs/heads/main", "a b", "main~1", "../x"]
)
def test_a_branch_is_never_taken_for_an_option_or_an_expression(desk, name):
    lane, _ = desk.new_lane()
    assert "not a branch's name" in desk.refusal("git.checkoutBranch", lane, branch=name, create=True)
    assert "not a branch's name" in desk.refusal("lanes.create", name="x", baseBranch=name)


def test_no_path_leaves_its_lane(desk, tmp_path):
    lane, folder = desk.new_lane(bell="ring --loud")
    (tmp_path / "secret").write_text("planted")
    (folder / "link").symlink_to(tmp_path / "secret")
    (folder / "up").symlink_to(tmp_path)
    for path in ("../../../README.md", str(tmp_path / "secret"), "link", "up/secret", ".git", "", "missing"):
        assert "planted" not in desk.refusal("files.read", lane, path=path)
    assert "own files" in desk.refusal("files.read", path=str(folder.relative_to(desk.root) / "bell"))
    assert desk.call("files.read", lane, path="bell")["text"] == "ring --loud\n"
    assert desk.call("files.searchText", lane, query="--LOUD")["matches"] == [
        {"path": "bell", "line": 1, "text": "ring --loud"}
    ]
    assert desk.call("files.searchText", lane, query="ring", path=":(top)*")["matches"] == []


def test_a_landing_that_was_taken_back_can_be_made_again_and_counts_as_unsaved(desk):
    before, (lane, folder) = head(desk.root), desk.new_lane(bell="ring")
    made = head(folder)
    desk.approve(desk.call("lanes.land", lane))
    git(desk.root, "reset", "-q", "--hard", before)
    assert desk.call("lanes.delete", lane)["status"] == "held"
    assert (desk.approve(desk.call("lanes.land", lane)).status, head(desk.root)) == ("sent", made)


def test_nothing_lands_during_a_rebase_of_the_primary_lane(desk):
    lane, _ = desk.new_lane(bell="ring")
    commit(desk.root, horn="honk")
    git(desk.root, "-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-qi", "HEAD~")
    assert "rebase is under way" in desk.approve(desk.call("lanes.land", lane)).problem


def test_a_lane_of_any_name_can_commit(desk):
    lane, folder = desk.new_lane("Keep")
    (folder / "bell").write_text("ring")
    desk.call("git.commit", lane, message="Ring")
    assert git(folder, "log", "-1", "--format=%s") == "Ring"


def test_a_lane_that_git_no_longer_knows_is_deleted_with_a_yes(desk):
    lane, folder = desk.new_lane()
    (folder / ".git").unlink()
    (folder / "bell").write_text("ring")
    draft = desk.approve(desk.call("lanes.delete", lane))
    assert ("bell" in draft.payload["loses"]["files"], folder.exists()) == (True, False)
