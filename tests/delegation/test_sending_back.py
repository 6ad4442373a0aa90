"""What the queue and a red base mean for workers and the CTO, on a running server."""

import re
import shutil
import time

import pytest

from tests.delegation.desk import commit, head
from tests.support.model_server import Reply
from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import Worker, commits, decide, put_on_github, reports, runs

TESTS = "for test in test_*; do sh $test || exit 1; done"
REBASE = "git rebase -X theirs main"


def shop_on(product):
    cto = product.new_project()
    commit(cto.root, lib="old() { :; }", test_a=". ./lib")
    cto.open().call("work.updateSettings", {"testCommand": TESTS})
    return cto


@pytest.fixture
def cto(embedded, model):
    return shop_on(embedded)


def verified(cto, model, title, command, **args):
    model.on(f"] Do {title}", runs(command))
    worker = Worker.spawn(cto, f"Do {title}", title=title, **args)
    assert (progress := worker.verdict())["stage"] == "verified", progress
    return worker


def land(cto, worker):
    return decide(cto, cto.call("lanes.land", worker.lane))


def told(worker):
    return [*reports(worker, "failed_checks").values()]


def proof_after(worker, count):
    until(lambda: len(worker.work["proofs"]) > count, "it has a new verdict", 90)
    return worker.verdict()


def test_a_failed_merge_goes_back_and_the_new_commit_needs_a_new_yes(product, model):
    cto = shop_on(product)
    rename = verified(cto, model, "Rename", commits("'new() { :; }'", "lib"))
    caller = verified(cto, model, "Caller", commits("'. ./lib; old'", "test_b"))
    model.on("Your work did not land", runs(f"{REBASE} && " + commits("'. ./lib; new'", "test_b")))
    assert land(cto, rename)["status"] == "sent"
    first = head(cto.root)
    assert land(cto, caller)["status"] == "withdrawn"
    progress = proof_after(caller, 1)
    (message,) = told(caller)
    assert ("old: not found" in message, first in message) == (True, True)
    assert (progress["stage"], progress["attempt"], head(cto.root)) == ("verified", 2, first)
    assert land(cto, caller)["status"] == "sent"
    assert caller.reaches("landed")["done"]
    assert [text.split("\n")[0] for text in reports(cto, "landing").values()] == [
        f"Landed on main as {first[:10]}: Rename.",
        f"Not landed on main: Caller, at {caller.work['proofs'][0]['commit'][:10]}.",
        f"Landed on main as {head(cto.root)[:10]}: Caller.",
    ]
    (heard, *_) = until(lambda: model.turns("] Landed on main as"), "the CTO is told")
    assert re.search(r"\[the server, [^]]+\] Landed on main as", heard.text)


def test_with_an_owners_leave_a_conflict_is_resolved_and_lands_unasked(cto, model):
    cto.call("work.updateSettings", {"landVerified": True})
    model.on("] Greet", runs(commits("Hello", "greeting")), Reply("Done", hold=(hold := model.hold())))
    model.on('conflicts with main in \\"greeting', runs(REBASE))
    worker = Worker.spawn(cto, "Greet")
    until(lambda: worker.events("tool_result"), "it has committed")
    commit(cto.root, greeting="Howdy")
    hold.set()
    assert (worker.reaches("landed")["attempt"], (cto.root / "greeting").read_text()) == (2, "Hello\n")


def test_a_cause_goes_back_once_and_then_needs_a_person(cto, model):
    worker = verified(cto, model, "Greet", commits("Hello", "greeting"))
    commit(cto.root, greeting="Howdy")
    assert land(cto, worker)["payload"]["change"]["conflicts"] == ["greeting"]
    assert "is not mended" in proof_after(worker, 1)["proof"]["reason"]
    land(cto, worker)
    assert (len(told(worker)), worker.work["lifecycle"]["phase"]) == (1, "needs_you")
    assert "told of that before" in worker.work["delegation"]["problem"]


def test_nothing_goes_back_to_a_worker_with_no_attempt_left(cto, model):
    cto.call("work.updateSettings", {"maxAttempts": 1})
    worker = verified(cto, model, "Greet", commits("Hello", "greeting"))
    commit(cto.root, greeting="Howdy")
    land(cto, worker)
    progress = worker.work["delegation"]
    assert (told(worker), progress["done"], "no attempt left" in progress["problem"]) == ([], False, True)


def test_a_rebase_that_was_left_halfway_is_not_verified(cto, model):
    worker = verified(cto, model, "Greet", f"{commits('1', 'first')} && {commits('Hello', 'greeting')}")
    commit(cto.root, greeting="Howdy")
    model.on("since it conflicts with main", runs("git rebase main"))
    land(cto, worker)
    until(lambda: len(told(worker)) > 1, "it is told again", 60)
    assert "A rebase is still under way" in told(worker)[1]


def test_the_merge_must_pass_the_tasks_own_checks_too(cto, model):
    own = {"kind": "red_green", "command": "test -e bells && test ! -e mute"}
    worker = verified(cto, model, "Ring", commits("1", "bells"), checks=[own])
    before = commit(cto.root, mute="1")
    assert (land(cto, worker)["status"], head(cto.root)) == ("withdrawn", before)


def test_a_red_base_blames_no_worker_and_is_reported_once(cto, model):
    culprit = commit(cto.root, test_c="exit 1")
    for title in ("Bells", "Horns"):
        commit(cto.root, diary=title)
        model.on(f"] Do {title}", runs(commits("1", title)))
        progress = (worker := Worker.spawn(cto, f"Do {title}")).verdict()
        assert (progress["stage"], progress["attempt"], told(worker)) == ("inconclusive", 1, [])
        until(lambda: [each for each in cto.call("landings.list")["redBases"] if not each["hasMoved"]], "it is red")
    (report,) = reports(cto, "red_base").values()
    assert report.startswith(f'main is red, since {culprit[:10]} ("Change test_c"')
    draft = land(cto, worker)
    assert (draft["status"], "main is red" in draft["payload"]["unproven"]) == ("sent", True)
    assert not worker.reaches("landed")["done"]

    model.on("] Mend main", runs(commits("1", "attempt")))
    model.on("Attempt 1 failed", runs(commits("true", "test_c")))
    mender = Worker.spawn(cto, "Mend main", checks=[{"kind": "command", "command": TESTS}])
    assert ((progress := mender.verdict())["stage"], progress["attempt"]) == ("verified", 2)


def test_a_check_that_fails_and_then_passes_is_flaky_and_lands_only_with_a_yes(cto, model):
    moment = int(time.time()) + 12
    is_late = f"test $(date +%s) -ge {moment}"
    flaky = f"{is_late} && exit 0; until {is_late}; do sleep 0.2; done; exit 1"
    cto.call("work.updateSettings", {"testCommand": flaky, "landVerified": True})
    worker = verified(cto, model, "Ring", commits("1", "bells"))
    progress = worker.work["delegation"]
    assert ("flaky" in progress["proof"]["reason"], progress["needsYesBecause"]) == (True, "one of its checks is flaky")
    assert (worker.proof()["results"][0]["flaky"], progress["attempt"]) == (True, 1)
    assert land(cto, worker)["status"] == "sent"


def stacked_on(cto, model, parent, title, command):
    branch = cto.call("git.status", parent.lane)["branch"]
    lane = cto.call("lanes.create", {"name": title, "baseBranch": branch})["laneId"]
    return verified(cto, model, title, command, laneId=lane)


def test_a_stacked_lane_follows_its_parent_and_a_conflict_goes_to_its_worker(cto, model):
    one = verified(cto, model, "One", commits("1", "one"))
    two = stacked_on(cto, model, one, "Two", commits("2", "two"))
    model.on("Add more", runs(commits("1", "more")))
    one.say("Add more")
    assert (proof_after(two, 1)["stage"], (two.folder / "more").exists()) == ("verified", True)
    model.on("Clash", runs(commits("other", "two")))
    one.say("Clash")
    (message,) = until(lambda: told(two), "it is told", 60)
    assert ('in "two"' in message, f"git rebase --onto {one.head}" in message) == (True, True)
    assert git(two.folder, "status", "--porcelain") == ""


def test_a_lane_on_a_deleted_lane_keeps_its_commits_and_needs_a_yes(cto, model):
    one = verified(cto, model, "One", commits("1", "one"))
    two = stacked_on(cto, model, one, "Two", commits("2", "two"))
    cto.call("lanes.delete", one.lane)
    assert (one.work["delegation"]["stage"], one.work["delegation"]["done"]) == ("gone", False)
    until(lambda: two.work["lane"]["baseBranch"] == "main", "it stands on main")
    cto.call("work.updateSettings", {"landVerified": True})
    draft = land(cto, two)
    assert (draft["decidedBy"], draft["payload"]["change"]["files"]) == ("owner", 2)


def test_a_stacked_pull_request_lands_after_its_parent_was_squashed(cto, model, github):
    repository = put_on_github(cto, github)
    one = verified(cto, model, "One", commits("1", "one"))
    two = stacked_on(cto, model, one, "Two", commits("2", "two"))
    assert "must land first" in cto.refusal("lanes.land", two.lane)
    assert decide(cto, cto.call("prs.land", {"number": 1, "method": "squash"}))["status"] == "sent"
    assert proof_after(two, 1)["stage"] == "verified"
    assert (repository.pull(2)["base"]["ref"], repository.pull(2)["head"]["sha"]) == ("main", two.head)
    assert land(cto, two)["status"] == "sent"
    assert git(repository.folder, "log", "--no-merges", "--format=%H", "main", "--", "one").count("\n") == 0


def test_a_pull_request_is_checked_against_the_base_as_github_has_it(cto, model, github, tmp_path):
    repository = put_on_github(cto, github)
    worker = verified(cto, model, "Caller", commits("'. ./lib; old'", "test_b"))
    git(tmp_path, "clone", "-q", str(repository.folder), "teammate")
    commit(tmp_path / "teammate", lib="new() { :; }")
    git(tmp_path / "teammate", "push", "-q")
    assert (land(cto, worker)["status"], repository.pull(1)["merged_at"]) == ("withdrawn", None)
    assert "old: not found" in told(worker)[0]


def test_a_stage_follows_git(cto, model):
    worker, before = verified(cto, model, "Ring", commits("1", "bells")), head(cto.root)
    branch = cto.call("git.status", worker.lane)["branch"]
    git(cto.root, "merge", "-q", "--no-ff", "--no-edit", branch)
    assert worker.work["delegation"]["stage"] == "landed"
    git(cto.root, "reset", "-q", "--hard", before)
    land(cto, worker)
    git(cto.root, "reset", "-q", "--hard", before)
    assert worker.work["delegation"]["stage"] == "verified"
    until(lambda: not worker.folder.exists() or shutil.rmtree(worker.folder, ignore_errors=True), "it has no folder")
    git(cto.root, "worktree", "prune")
    git(cto.root, "branch", "-D", branch)
    assert (worker.work["delegation"]["stage"], worker.work["delegation"]["done"]) == ("gone", False)


def test_a_worker_goes_on_in_a_cleared_lane_which_is_set_up_again_and_starts_a_new_round(cto, model):
    commit(cto.root, **{".gitignore": "installed"})
    cto.call("work.updateSettings", {"setupCommand": "echo Ready > installed"})
    worker = verified(cto, model, "Ring", commits("1", "bells"))
    land(cto, worker)
    until(lambda: not worker.folder.exists(), "its folder is cleared away")
    model.on("Once more", runs(f"cat installed bells && {commits('2', 'bells')}"))
    assert "Ready\n1" in worker.events("tool_result", worker.say("Once more"))[0]["result"]
    assert proof_after(worker, 1)["stage"] == "verified"
    assert worker.work["roundStarts"] == [worker.work["proofs"][1]["proofId"]]


def test_work_that_began_on_a_red_base_is_judged_and_lands_once_that_is_mended(cto, model):
    commit(cto.root, test_c="exit 1")
    cto.call("work.updateSettings", {"landVerified": True})
    model.on("] Ring", runs(commits("1", "bells")))
    assert (worker := Worker.spawn(cto, "Ring")).verdict()["stage"] == "inconclusive"
    until(lambda: cto.call("landings.list")["redBases"], "it is red")
    commit(cto.root, test_c="true")
    assert (worker.reaches("landed")["done"], cto.call("landings.list")["redBases"]) == (True, [])
    assert "It ran on the merge with main" in worker.proof()["results"][0]["summary"]
