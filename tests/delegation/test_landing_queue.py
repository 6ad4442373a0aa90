"""The queue's own rules, in this process, on lanes that have no worker."""

import os
import shutil
import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone

from adeproj.projects.lanes import merging, reading, stacks
from adeproj.projects.models import Lane
from adeproj.walls import gate
from adeproj.walls.acts.base import hash_of
from adeproj.walls.models import Draft, Yes
from cto.delegation.landing import merge_check, outcomes, queue
from cto.delegation.models import Landing, LandingQueue
from cto.delegation.verification import checker, red_base
from tests.delegation.desk import commit, head
from tests.support.repos import git

pytestmark = pytest.mark.django_db(transaction=True)
TESTS = "for test in test_*; do sh $test || exit 1; done"


class Crash(BaseException):
    """Nothing in the server catches it, so the rows stay as a kill would leave them."""


def crash(*args, **options):
    raise Crash


@pytest.fixture
def desk(desk, sandbox_works):
    commit(desk.root, lib="old() { :; }", test_a=". ./lib")
    desk.call("work.updateSettings", testCommand=TESTS)
    return desk


@pytest.fixture
def checked(monkeypatch):
    """The commits that checks ran on. A function in `checked.meanwhile` is called during the next run."""

    class Checked(list):
        meanwhile = None

    commits, run_checks = Checked(), checker.run_checks

    def noting(context, checks):
        commits.append(context.commit)
        meanwhile, commits.meanwhile = commits.meanwhile, None
        if meanwhile:
            meanwhile()
        return run_checks(context, checks)

    monkeypatch.setattr(checker, "run_checks", noting)
    return commits


def land(desk, lane):
    return desk.approve(desk.call("lanes.land", lane))


def latest(desk):
    landing_id = desk.call("landings.list")["ended"][0]["landingId"]
    return desk.call("landings.get", landingId=landing_id)


def draft_of(desk, answer):
    return next(each for each in desk.call("walls.listRequests")["requests"] if each["id"] == answer["requestId"])


def test_two_lanes_that_break_each_other_do_not_both_land(desk, checked):
    rename, _ = desk.new_lane("Rename", lib="new() { :; }")
    caller, _ = desk.new_lane("Caller", test_b=". ./lib; old")
    first, second = (desk.say_yes(desk.call("lanes.land", lane)) for lane in (rename, caller))
    assert [(each["title"], each["place"]) for each in desk.call("landings.list")["queued"]] == [
        ("Rename", 1),
        ("Caller", 2),
    ]
    desk.run_queues()
    first.refresh_from_db()
    second.refresh_from_db()
    assert (first.status, second.status, (desk.root / "test_b").exists()) == ("sent", "withdrawn", False)
    failed = latest(desk)
    assert (failed["status"], failed["merged"]) == ("failed", checked[1])
    assert "old: not found" in failed["results"][0]["output"]
    assert checked == [head(desk.root), failed["merged"]]  # the base had just passed


def test_the_branch_gets_the_very_commit_that_was_checked_even_if_it_moves_meanwhile(desk, checked):
    lane, _ = desk.new_lane(bells="1")
    checked.meanwhile = lambda: commit(desk.root, horns="1")
    assert land(desk, lane).status == "sent"
    assert (len(checked), checked[-1]) == (2, head(desk.root))
    assert {"bells", "horns"} <= set(git(desk.root, "ls-files").split())
    assert Yes.objects.get().spent_at


def test_a_commit_that_breaks_the_merge_while_it_is_checked_keeps_it_from_landing(desk, checked):
    lane, _ = desk.new_lane(test_b=". ./lib; old")
    checked.meanwhile = lambda: commit(desk.root, lib="new() { :; }")
    assert (land(desk, lane).status, latest(desk)["status"]) == ("withdrawn", "failed")


def test_a_tree_is_checked_once_unless_the_settings_change(desk, checked):
    (lane, _), before = desk.new_lane(bells="1"), head(desk.root)
    for runs in (1, 1):
        assert (land(desk, lane).status, len(checked)) == ("sent", runs)
        git(desk.root, "reset", "-q", "--hard", before)
        git(desk.root, "commit", "-qm", "Change nothing", "--allow-empty")
    desk.call("work.updateSettings", setupCommand="true")
    assert (land(desk, lane).status, len(checked)) == ("sent", 2)


@pytest.mark.parametrize(
    "dies_in",
    [(checker, "run_checks"), (merging, "move_branch"), (outcomes, "record_local_landing"), (outcomes, "tidy")],
)
def test_after_a_crash_at_any_step_it_lands_once_under_the_same_yes(desk, monkeypatch, dies_in):
    lane, _ = desk.new_lane(bells="1")
    commit(desk.root, horns="1")
    draft = desk.say_yes(desk.call("lanes.land", lane))

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(*dies_in, crash)
        desk.run_queues()
    gate._in_flight.clear()
    long_ago = timezone.now() - timedelta(hours=3)
    LandingQueue.objects.update(claimed_until=long_ago)
    Draft.objects.update(changed_at=long_ago)
    Yes.objects.update(expires_at=timezone.now())
    gate.sweep()
    desk.run_queues()
    draft.refresh_from_db()
    assert (draft.status, Landing.objects.get().status) == ("sent", "landed")
    assert git(desk.root, "log", "--merges", "--format=%s") == "Merge Bells"


def test_the_card_says_what_lands_and_what_stays(desk):
    lane, folder = desk.new_lane(bells="1\n2", lib="old() { true; }")
    (folder / "scratch").write_text("Not for main\n")
    (folder / "bells").write_text("3\n")
    commit(desk.root, horns="1")
    assert draft_of(desk, desk.call("lanes.land", lane))["payload"]["change"] == {
        "subject": "Change bells, lib",
        "start": git(folder, "rev-parse", "HEAD~"),
        "commits": 1,
        "files": 2,
        "added": 3,
        "removed": 1,
        "checks": [f"`{TESTS}` passes"],
        "behind": 1,
        "conflicts": [],
        "leftBehind": ["bells", "scratch"],
        "leftBehindCount": 2,
        "after": None,
        "review": "",
        "findings": [],
    }
    changes = desk.call("lanes.getChanges", lane)
    assert ("+3" in changes["committed"]["patch"], "+3" in changes["uncommitted"]["patch"]) == (False, True)
    assert changes["uncommitted"]["untracked"] == ["scratch"]


@pytest.mark.parametrize("is_queued", [False, True])
@pytest.mark.parametrize("change", ["commit", "rebase", "deletion"])
def test_a_card_is_withdrawn_when_its_lane_changes(desk, change, is_queued):
    lane, folder = desk.new_lane(greeting="Helo")
    before = commit(desk.root, horns="1")
    answer = desk.call("lanes.land", lane)
    shown = draft_of(desk, answer)
    if is_queued:
        desk.say_yes(answer)
    if change == "commit":
        commit(folder, greeting="Hello")
    elif change == "rebase":
        desk.call("git.pull", lane, mode="rebase")
    else:
        desk.say_yes(desk.call("lanes.delete", lane))
    assert desk.refusal("walls.decide", id=shown["id"], payloadHash=shown["payloadHash"], decision="approve")
    desk.run_queues()
    assert (draft_of(desk, answer)["status"], head(desk.root)) == ("withdrawn", before)
    assert not desk.call("landings.list")["queued"]


def test_a_commit_during_the_check_of_the_merge_keeps_the_old_one_from_landing(desk, checked):
    (lane, folder), before = desk.new_lane(greeting="Helo"), head(desk.root)
    checked.meanwhile = lambda: commit(folder, greeting="Hello")
    answer = desk.call("lanes.land", lane)
    desk.approve(answer)
    assert (draft_of(desk, answer)["status"], head(desk.root)) == ("withdrawn", before)


def test_a_landing_can_be_taken_out_and_a_freeze_holds_it(desk):
    (lane, _), before = desk.new_lane(bells="1"), head(desk.root)
    answer = desk.call("lanes.land", lane)
    desk.say_yes(answer)
    assert desk.call("lanes.land", lane)["requestId"] == answer["requestId"]
    (queued,) = desk.call("landings.list")["queued"]
    desk.call("landings.cancel", landingId=queued["landingId"])
    desk.run_queues()
    assert latest(desk)["reason"] == "owner took it out of the queue."
    desk.say_yes(answer := desk.call("lanes.land", lane))
    desk.call("walls.updateSettings", frozen=True)
    desk.run_queues()
    assert (draft_of(desk, answer)["status"], head(desk.root)) == ("held", before)
    desk.call("walls.updateSettings", frozen=False)
    assert desk.approve(answer).status == "sent"


def test_a_landing_that_is_taken_out_just_as_its_turn_comes_is_not_checked(desk, monkeypatch):
    (lane, _), tip_of = desk.new_lane(bells="1"), merge_check.tip_of
    desk.say_yes(desk.call("lanes.land", lane))

    def take_out_first(landing, act):
        desk.call("landings.cancel", landingId=str(landing.pk))
        return tip_of(landing, act)

    monkeypatch.setattr(merge_check, "tip_of", take_out_first)
    desk.run_queues()
    assert (latest(desk)["status"], latest(desk)["merged"]) == ("withdrawn", None)


def test_the_card_has_the_subject_of_the_lanes_own_work_and_not_of_a_merge(desk):
    lane, folder = desk.new_lane(bells="1")
    commit(desk.root, horns="1")
    git(folder, "merge", "-qm", "Merge main", "main")
    assert desk.call("landings.preview", lane)["landing"]["change"]["subject"] == "Change bells"


def test_a_lanes_changes_are_read_though_its_folder_is_cleared_away_meanwhile(desk, monkeypatch):
    (lane, folder), changes_in = desk.new_lane(bells="1"), reading.changes_in
    monkeypatch.setattr(reading, "changes_in", lambda place: shutil.rmtree(place) or changes_in(place))
    commit_id = head(folder)
    changes = desk.call("lanes.getChanges", lane)
    assert (changes["commit"], changes["uncommitted"]) == (commit_id, None)


def test_a_red_base_needs_a_yes_to_a_card_that_says_so(desk):
    lane, _ = desk.new_lane(bells="1")
    commit(desk.root, horns="1")
    culprit = commit(desk.root, test_c="exit 1")
    for number in range(4):
        commit(desk.root, horns=f"{number + 2}")
    assert land(desk, lane).status == "withdrawn"
    assert desk.call("landings.list")["redBases"] == [
        {"branch": "main", "since": culprit, "isExact": True, "hasMoved": False}
    ]
    (again,) = desk.call("walls.listRequests", ended=0)["requests"]
    assert "main is red" in again["payload"]["unproven"]
    assert desk.approve({"status": "held", "requestId": again["id"]}).status == "sent"
    assert (latest(desk)["status"], latest(desk)["isProven"]) == ("landed", False)
    mend, _ = desk.new_lane("Mend", test_c="true")
    assert (land(desk, mend).status, latest(desk)["isProven"], desk.call("landings.list")["redBases"]) == (
        "sent",
        True,
        [],
    )


@pytest.mark.parametrize("length", [1, 2, 3, 7, 64])
def test_the_search_for_the_first_red_commit_finds_it_in_few_runs(length):
    for reds in range(1, length + 1):
        asked = []
        found = red_base._search(length, lambda at, reds=reds, asked=asked: asked.append(at) or at < reds)
        assert found == (reds - 1, reds if reds < length else None)
        assert len(asked) <= 16


def test_a_lane_on_another_waits_for_it_and_holds_up_nothing(desk):
    one, folder = desk.new_lane("One", one="1")
    two = {
        "laneId": desk.call("lanes.create", name="Two", baseBranch=git(folder, "branch", "--show-current"))["laneId"]
    }
    commit(desk.folder_of(two), two="2")
    draft = land(desk, two)
    assert (draft.status, draft.payload["into"], draft.payload["change"]["files"]) == ("approved", "main", 1)
    assert land(desk, desk.new_lane("Other", other="1")[0]).status == "sent"
    assert desk.call("landings.list")["queued"][0]["after"] == "One"
    land(desk, one)
    draft.refresh_from_db()
    assert draft.status == "sent"
    assert {"one", "two"} <= set(git(desk.root, "ls-files").split())


def test_a_lane_follows_a_parent_that_was_rewritten_and_lands_none_of_its_old_commits(desk):
    one, folder = desk.new_lane("One", one="1", mistake="1")
    two = {
        "laneId": desk.call("lanes.create", name="Two", baseBranch=git(folder, "branch", "--show-current"))["laneId"]
    }
    commit(desk.folder_of(two), two="2")
    git(folder, "rm", "-q", "mistake")
    git(folder, "commit", "-q", "--amend", "--no-edit")
    assert [land(desk, lane).status for lane in (one, two)] == ["sent", "sent"]
    assert git(desk.root, "log", "--format=%H", "--", "mistake") == ""
    assert (desk.root / "two").exists()


def test_a_landing_that_was_reset_away_can_land_again_and_one_that_was_rebased_stays_landed(desk):
    lane, _ = desk.new_lane(bells="1")
    before = commit(desk.root, horns="1")

    def has_landed():
        return bool(desk.call("lanes.list")["lanes"][-1]["landedAt"])

    land(desk, lane)
    assert (has_landed(), desk.call("landings.preview", lane)["landing"]) == (True, None)
    git(desk.root, "reset", "-q", "--hard", before)
    assert not has_landed()
    assert (land(desk, lane).status, has_landed()) == ("sent", True)
    git(desk.root, "rebase", "-q", before)
    assert has_landed()
    assert "no commit that main lacks" in desk.refusal("lanes.land", lane)


@pytest.mark.parametrize("left", [None, "scratch", "dev.sqlite3"])
def test_a_landed_lanes_folder_is_cleared_away_unless_something_would_be_lost(desk, left):
    lane, folder = desk.new_lane(**{".gitignore": "*.sqlite3"})
    if left:
        (folder / left).write_text("Mine\n")
    land(desk, lane)
    assert folder.exists() is bool(left)
    assert (str(folder) in git(desk.root, "worktree", "list")) is bool(left)
    assert desk.call("files.read", lane, path=".gitignore")["text"] == "*.sqlite3\n"


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_removed_worktree_is_made_again_from_its_branch(desk, is_pruned):
    lane, folder = desk.new_lane(bells="1")
    made = head(folder)
    shutil.rmtree(folder)
    if is_pruned:
        git(desk.root, "worktree", "prune")
    status = desk.call("git.status", lane)
    assert (status["head"], status["changeCount"], (folder / "bells").read_text()) == (made, 0, "1\n")


def test_a_folder_that_is_no_checkout_any_more_is_left_alone(desk):
    lane, folder = desk.new_lane(bells="1")
    (folder / ".git").unlink()
    assert "Move it away" in desk.refusal("git.status", lane)
    assert (folder / "bells").exists()


def test_a_lane_with_no_change_is_not_offered(desk):
    lane, folder = desk.new_lane()
    assert "no commit" in desk.call("landings.preview", lane)["whyNot"]
    commit(folder, bells="1")
    git(folder, "revert", "--no-edit", "HEAD")
    assert "no change" in desk.call("landings.preview", lane)["whyNot"]


def test_a_card_that_an_earlier_release_held_still_lands(desk):
    lane, _ = desk.new_lane(bells="1")
    answer = desk.call("lanes.land", lane)
    draft = Draft.objects.get()
    draft.payload = {
        key: value for key, value in draft.payload.items() if key not in ("change", "unproven", "doubt", "lanesCommit")
    }
    draft.payload_hash = hash_of("land", draft.payload)
    draft.save()
    assert desk.approve(answer).status == "sent"


def test_files_that_a_lost_race_for_the_branch_has_written_are_put_back(desk):
    (lane, _), before = desk.new_lane(bells="1"), head(desk.root)
    (desk.root / "lib").write_text("An edit of the person's\n")
    (lock := desk.root / ".git/refs/heads/main.lock").touch()
    draft = land(desk, lane)
    assert (draft.status, "lock" in draft.problem) == ("held", True)
    lock.unlink()
    assert (head(desk.root), git(desk.root, "status", "--porcelain").strip()) == (before, "M lib")


def on_top_of(desk, folder, **files):
    lane = desk.call("lanes.create", name="Two", baseBranch=git(folder, "branch", "--show-current"))
    commit(desk.folder_of(lane), **files)
    return {"laneId": lane["laneId"]}


def test_a_yes_for_a_stacked_lane_does_not_land_the_commits_of_its_deleted_parent(desk):
    (one, folder), before = desk.new_lane("One", one="1"), head(desk.root)
    draft = land(desk, two := on_top_of(desk, folder, two="2"))
    assert desk.call("lanes.delete", one)["status"] == "sent"
    desk.run_queues()
    draft.refresh_from_db()
    assert (draft.status, head(desk.root)) == ("withdrawn", before)
    assert len(desk.call("lanes.getChanges", two)["committed"]["files"]) == 2
    assert ((again := land(desk, two)).status, again.payload["change"]["files"]) == ("sent", 2)


def test_a_yes_does_not_bring_back_what_a_person_has_reset_away(desk):
    before = head(desk.root)
    commit(desk.root, mistake="1")
    lane, folder = desk.new_lane(bells="1")
    answer = desk.call("lanes.land", lane)
    git(desk.root, "reset", "-q", "--hard", before)
    assert stacks.inherits_commits(Lane.objects.get(pk=lane["laneId"]), head(folder))
    assert (desk.approve(answer).status, head(desk.root)) == ("withdrawn", before)


def test_a_stacked_lane_that_cannot_follow_leaves_the_queue(desk):
    one, folder = desk.new_lane("One", one="1")
    draft = land(desk, on_top_of(desk, folder, one="2"))
    (folder / "one").write_text("3\n")
    git(folder, "commit", "-qa", "--amend", "--no-edit")
    assert land(desk, one).status == "sent"
    draft.refresh_from_db()
    assert (draft.status, "conflicts with the lane" in draft.problem) == ("withdrawn", True)


def test_a_lane_lands_after_a_parent_that_a_person_has_cherry_picked(desk):
    _, folder = desk.new_lane("One", one="1")
    two = on_top_of(desk, folder, two="2")
    commit(desk.root, horns="1")
    git(desk.root, "cherry-pick", head(folder))
    desk.say_yes(desk.call("lanes.land", two))
    desk.run_queues()  # which rebases it, so it needs another yes
    assert (land(desk, two).status, len(git(desk.root, "log", "--format=%H", "--", "one").split())) == ("sent", 1)


def test_a_lane_is_not_moved_in_the_middle_of_a_rebase(desk):
    _, folder = desk.new_lane("One", one="1")
    two = Lane.objects.get(pk=on_top_of(desk, folder, one="2")["laneId"])
    start, later = head(folder), commit(folder, one="3")
    with pytest.raises(subprocess.CalledProcessError):
        git(two.folder, "rebase", later)
    stacks.follow(two)
    assert Lane.objects.get(pk=two.pk).base_commit == start


def test_a_yes_to_one_doubt_covers_no_other(desk):
    desk.call("work.updateSettings", testCommand="")
    (lane, _), before = desk.new_lane(bells="1"), head(desk.root)
    answer = desk.call("lanes.land", lane)
    desk.call("work.updateSettings", testCommand=TESTS, setupCommand="false")
    assert (desk.approve(answer).payload["doubt"], head(desk.root)) == ("no_checks", before)
    (again,) = desk.call("walls.listRequests", ended=0)["requests"]
    assert again["payload"]["doubt"] == "cannot_run"


def test_a_later_landing_is_not_taken_for_the_one_that_a_crash_cut_off(desk, monkeypatch):
    lane, folder = desk.new_lane(bells="1")
    desk.say_yes(desk.call("lanes.land", lane))
    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "record_local_landing", crash)
        with pytest.raises(Crash):
            desk.run_queues()
    LandingQueue.objects.update(claimed_until=timezone.now())
    later = commit(folder, bells="2")
    assert (land(desk, lane).status, head(desk.root)) == ("sent", later)


def test_a_move_that_fails_in_an_unforeseen_way_is_held_again(desk, monkeypatch):
    lane, _ = desk.new_lane(bells="1")
    monkeypatch.setattr(merging, "move_branch", lambda *args, **options: os.close(-1))
    monkeypatch.setattr(queue, "MOST_ROUNDS", 2)
    assert land(desk, lane).status == "held"


def test_a_lane_whose_branch_is_checked_out_elsewhere_is_not_made_again(desk, tmp_path):
    lane, folder = desk.new_lane(bells="1")
    git(moved := folder.rename(tmp_path / "moved"), "worktree", "repair")
    (moved / "bells").write_text("Staged\n")
    git(moved, "add", "bells")
    assert str(moved) in desk.refusal("git.status", lane)
    git(moved.rename(folder), "worktree", "repair")
    assert desk.call("git.status", lane)["changes"] == [{"path": "bells", "state": "M "}]
