import pytest

from tests.delegation.desk import commit, head
from tests.sandbox.conftest import open_machine
from tests.support.repos import git, make_remote


@pytest.fixture
def clash(desk):
    """A lane whose commit conflicts with main."""
    lane, folder = desk.new_lane(bell="ring")
    commit(desk.root, bell="dong")
    return lane, folder


def test_a_commit_is_undone_redone_and_never_lost(desk):
    lane, folder = desk.new_lane()
    (folder / "bell").write_text("ring")
    base, made = head(folder), desk.call("git.commit", lane, message="--amend")["head"]
    assert [each["title"] for each in desk.call("git.listRecentCommits", lane)["commits"]] == [
        "--amend",
        "Open the shop",
    ]
    assert desk.call("git.undoLastHeadChange", lane)["head"] == base
    assert made in [each["commit"] for each in desk.call("git.listBranches")["branches"]]
    assert desk.call("lanes.inspect", lane)["unsaved"]["commitCount"] == 1
    assert desk.call("git.redoLastHeadChange", lane)["head"] == made
    assert "nothing to redo" in desk.refusal("git.redoLastHeadChange", lane)
    assert (head(desk.root), head(folder)) == (base, made)


def test_each_lane_has_its_own_stashes(desk):
    (lane, folder), (other, _) = desk.new_lane(), desk.new_lane("Horns")
    (folder / "bell").write_text("ring")
    assert desk.call("git.stashPush", lane, message="Half done")["changes"] == []
    assert [each["message"] for each in desk.call("git.stashList", lane)["stashes"]] == ["Half done"]
    assert "no stash" in desk.refusal("git.stashPop", other)
    desk.call("git.stashPop", lane)
    assert ((folder / "bell").read_text(), desk.call("git.stashList", lane)["stashes"]) == ("ring", [])


def test_a_conflict_is_foreseen_and_no_file_is_touched(desk, clash):
    lane, folder = clash
    assert (
        desk.call("git.getConflictStatus", lane)["conflicts"]
        == desk.call("git.simulateMerge", lane)["conflicts"]
        == ["bell"]
    )
    assert desk.call("git.simulateMerge", desk.new_lane("Horns", horn="honk")[0], otherLaneId="Bells")["conflicts"] == [
        "bell"
    ]
    assert desk.call("git.getConflictStatus")["mergesCleanly"]
    assert git(folder, "status", "--porcelain") == git(desk.root, "status", "--porcelain") == ""


@pytest.mark.parametrize("mode", ["rebase", "merge"])
def test_a_pull_stops_at_a_conflict_and_can_be_given_up(desk, clash, mode):
    lane, folder = clash
    before = head(folder)
    assert "fast-forward" in desk.refusal("git.pull", lane)
    assert "conflicts in bell" in desk.refusal("git.pull", lane, mode=mode)
    assert desk.call("git.getConflictState", lane) == {"operation": mode, "conflicts": ["bell"]}
    assert "conflict markers" in desk.refusal("git.commit", lane, message="As it is")
    assert desk.call(f"git.{mode}Abort", lane)["head"] == before


def test_a_rebase_goes_on_once_its_conflict_is_resolved(desk, clash):
    lane, folder = clash
    desk.refusal("git.pull", lane, mode="rebase")
    assert "conflict markers" in desk.refusal("git.rebaseContinue", lane)
    (folder / "bell").write_text("ring dong")
    status = desk.call("git.rebaseContinue", lane)
    assert (status["ahead"], status["behind"], status["operation"]) == (1, 0, None)


def test_the_primary_lane_takes_in_what_others_pushed(desk, tmp_path):
    git(desk.root, "remote", "add", "origin", make_remote(tmp_path / "own.git"))
    git(desk.root, "push", "-q", "origin", "main")
    git(tmp_path, "clone", "-q", "own.git", "elsewhere")
    theirs = commit(tmp_path / "elsewhere", horn="honk")
    git(tmp_path / "elsewhere", "push", "-q")
    status = desk.call("git.fetch")
    assert (status["behind"], head(desk.new_lane()[1])) == (1, theirs)
    assert desk.call("git.pull", laneId=status["laneId"])["head"] == theirs


def test_a_worker_can_commit_and_rebase_but_moves_no_other_branch(desk, sandbox_works, tmp_path):
    (_, folder), (_, other) = desk.new_lane(), desk.new_lane("Horns", horn="honk")
    main, theirs = commit(desk.root, pump="air"), head(other)
    allowed = ["echo ring > bell && git add bell && git commit -m Ring", "git rebase main"]
    refused = [
        "git update-ref refs/heads/main HEAD",
        f"git update-ref refs/heads/{git(other, 'branch', '--show-current')} HEAD",
        "git tag v1",
        f"echo x > {desk.root}/README.md",
        f"echo x > {other}/horn",
    ]
    with open_machine(tmp_path / "machine") as box:
        sandbox = box.sandbox(workspace=folder)
        assert box.succeeding([*allowed, *refused], sandbox) == allowed
        box.run("git gc --prune=now; git pack-refs --all", sandbox)
    assert (head(desk.root), head(other), git(folder, "log", "--format=%s", "main..")) == (main, theirs, "Ring")
    git(desk.root, "fsck", "--no-dangling")


@pytest.mark.parametrize("mode", ["rebase", "merge"])
def test_what_was_edited_before_an_abort_is_kept(desk, mode):
    commit(desk.root, bell="old", horn="old")
    lane, folder = desk.new_lane(bell="mine")
    commit(desk.root, bell="theirs")
    desk.refusal("git.pull", lane, mode=mode)
    (folder / "bell").write_text("resolved")
    (folder / "horn").write_text("unrelated")
    desk.call(f"git.{mode}Abort", lane)
    kept = git(folder, "for-each-ref", "--format=%(refname)", "refs/heads/**/aborted-*")
    assert [git(folder, "show", f"{kept}:{name}") for name in ("bell", "horn")] == ["resolved", "unrelated"]
    assert (folder / "bell").read_text() == "mine\n"
