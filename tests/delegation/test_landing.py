"""Work that lands by itself, is merged elsewhere, or must be seen live."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.delegation.desk import commit
from tests.support.model_server import Reply
from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import RED_GREEN, TEST, Worker, commits, decide, put_on_github, reports, runs


@pytest.fixture
def live(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_with_an_owners_leave_verified_work_lands_by_itself_unless_it_touched_a_test(cto, model):
    assert "test command" in cto.refusal("work.updateSettings", {"landVerified": True})
    cto.call("work.updateSettings", {"testCommand": TEST, "landVerified": True})
    model.on("] Bend", runs(commits("true", "test_total.sh")))
    model.on("] Mend", runs(commits(42)))
    cheat = Worker.spawn(cto, "Bend the test")
    assert cheat.verdict()["stage"] == "verified"
    assert cto.call("lanes.land", cheat.lane)["status"] == "held"
    worker = Worker.spawn(cto, "Mend the total")
    assert (worker.reaches("landed")["done"], git(cto.root, "rev-parse", "main")) == (True, worker.head)
    assert until(lambda: worker.work["lifecycle"]["settleSource"], "it is settled") == "server"


@pytest.mark.parametrize(("conclusion", "merged"), [("success", True), ("failure", False)])
def test_a_pull_request_lands_by_itself_only_if_its_checks_on_github_pass(cto, model, github, conclusion, merged):
    repository = put_on_github(cto, github)
    repository.check_runs.default_factory = lambda: [{"name": "ci", "conclusion": conclusion}]
    cto.call("work.updateSettings", {"testCommand": TEST, "landVerified": True})
    model.on("] Mend", runs(commits(42)))
    worker = Worker.spawn(cto, "Mend the total")
    until(lambda: worker.work["lifecycle"]["phase"] == ("settled" if merged else "needs_you"), "it is decided")
    assert bool(repository.pull(1)["merged_at"]) is merged


def test_work_does_not_land_by_itself_once_somebody_has_written_to_its_worker(cto, model):
    cto.call("work.updateSettings", {"testCommand": f"sleep 2; {TEST}", "landVerified": True})
    model.on("] Mend", runs(commits(42)))
    (worker := Worker.spawn(cto, "Mend the total")).reaches("verifying")
    worker.send("That is wrong")
    assert worker.verdict()["stage"] == "verified"
    assert cto.call("lanes.land", worker.lane)["status"] == "held"


def test_work_whose_landing_was_denied_does_not_land_by_itself(cto, model):
    cto.call("work.updateSettings", {"testCommand": TEST})
    model.on("] Mend", runs(commits(42)))
    (worker := Worker.spawn(cto, "Mend the total")).verdict()
    decide(cto, cto.call("lanes.land", worker.lane), "deny")
    cto.call("work.updateSettings", {"landVerified": True})
    assert cto.call("lanes.land", worker.lane)["status"] == "held"


def test_a_merge_on_github_is_noticed_and_trouble_there_leaves_the_verdict_as_it_is(cto, model, github):
    repository = put_on_github(cto, github)
    cto.call("work.updateSettings", {"testCommand": TEST})
    cto.call("work.setGitHubToken", {"token": "expired"})
    model.on("] Mend", runs(commits(42)))
    progress = (worker := Worker.spawn(cto, "Mend the total")).verdict()
    assert (progress["stage"], "was not opened" in progress["problem"]) == ("verified", True)
    cto.call("work.setGitHubToken", {"token": "dummy-github-token"})
    cto.call("prs.createFromLane", worker.lane)
    repository.merge(1)
    assert cto.call("prs.getStatus", {"number": 1})["state"] == "merged"
    assert (worker.reaches("landed")["problem"], worker.work["lifecycle"]["phase"]) == (None, "settled")


def test_work_on_a_user_interface_is_done_only_once_the_live_site_has_it(cto, model, live, tmp_path):
    cto.call("work.updateSettings", {"liveUrl": live, "liveCommitPath": "/version"})
    (tmp_path / "version").write_text(git(cto.root, "rev-parse", "main"))
    model.on("] Greet", runs(commits("Welcome", "index.html")))
    steps = [{"action": "expect", "value": "Welcome"}]
    journey = {"kind": "journey", "serve": "python3 -m http.server $PORT", "steps": steps}
    worker = Worker.spawn(cto, "Greet visitors", checks=[journey])
    assert ((progress := worker.verdict())["stage"], progress["done"]) == ("verified", False), progress
    decide(cto, cto.call("lanes.land", worker.lane))
    assert not worker.reaches("going_live")["done"]
    (tmp_path / "index.html").write_text("Welcome")
    (tmp_path / "version").write_text(git(cto.root, "rev-parse", "main"))
    assert (worker.reaches("landed")["done"], worker.work["lifecycle"]["phase"]) == (True, "settled")
    until(lambda: any("Verified on the live site" in text for text in reports(cto).values()), "it is reported")

    (link,) = worker.proof()["results"][1]["screenshotUrls"]
    cto.product.cli("user", "add", "stranger")
    tokens = (cto.add_user("onlooker", "viewer"), cto.product.cli("token", "create", "--user", "stranger"))
    seen, unseen = (cto.product.http.get(link, headers={"Authorization": f"Bearer {token}"}) for token in tokens)
    assert (seen.content[:4], unseen.status_code) == (b"\x89PNG", 404)


def test_only_an_admin_may_point_the_live_url_into_the_servers_network(cto):
    token = cto.add_user("co-owner", "owner")
    assert "only an admin" in cto.refusal("work.updateSettings", {"liveUrl": "http://127.0.0.1:9"}, token=token)
    assert "such as https" in cto.refusal("work.updateSettings", {"liveUrl": "shop"})


def test_closing_its_pull_request_does_not_land_work_locally(cto, model, github):
    repository = put_on_github(cto, github)
    repository.check_runs.default_factory = lambda: [{"name": "ci", "conclusion": None}]
    cto.call("work.updateSettings", {"testCommand": TEST, "landVerified": True})
    model.on("] Mend", runs(commits(42)))
    (worker := Worker.spawn(cto, "Mend the total")).verdict()
    cto.call("prs.close", {"number": 1})
    assert cto.call("lanes.land", worker.lane)["status"] == "held"


def test_work_with_a_file_left_out_does_not_land_by_itself(cto, model):
    cto.call("work.updateSettings", {"testCommand": TEST, "landVerified": True})
    model.on("] Mend", runs(f"{commits(42)} && touch rest"))
    assert (
        "neither committed nor ignored" in (worker := Worker.spawn(cto, "Mend the total")).verdict()["needsYesBecause"]
    )
    assert cto.call("lanes.land", worker.lane)["status"] == "held"
    assert "It does not land by itself: files" in str(reports(cto))


def test_a_lane_that_goes_on_after_its_landing_has_only_to_stay_green(cto, model):
    model.on("] Mend", runs(commits(42)))
    (worker := Worker.spawn(cto, "Mend the total", checks=[RED_GREEN])).verdict()
    assert decide(cto, cto.call("lanes.land", worker.lane))["status"] == "sent"
    until(lambda: not worker.folder.exists(), "its folder is cleared away")
    cto.call("git.status", worker.lane)
    commit(worker.folder, notes="The total is right")
    assert worker.work["delegation"]["stage"] == "stale"
    cto.call("work.verify", {"sessionId": worker.session_id})
    assert worker.verdict()["stage"] == "verified"


def test_commits_that_nobody_pushed_do_not_leave_unseen_in_a_pull_request(cto, model, github):
    repository = put_on_github(cto, github)
    commit(cto.root, diary="Not for now")
    model.on("] Mend", runs(commits(42)))
    carried = 'commits of main that were not pushed: "Change diary"'
    worker = Worker.spawn(cto, "Mend the total", checks=[RED_GREEN])
    assert carried in worker.verdict()["problem"]
    assert [*repository.branches] == ["main"]
    cto.call("prs.createFromLane", worker.lane)
    assert carried in decide(cto, cto.call("lanes.land", worker.lane), "deny")["payload"]["proof"]


def test_a_push_that_a_freeze_held_leads_to_a_pull_request_once_it_is_approved(cto, model, github):
    repository = put_on_github(cto, github)
    cto.call("work.updateSettings", {"testCommand": TEST})
    model.on("] Mend", runs(commits(42)), Reply("Done", hold=(hold := model.hold())))
    worker = Worker.spawn(cto, "Mend the total")
    until(lambda: worker.events("tool_result"), "it has committed")
    cto.call("walls.updateSettings", {"frozen": True})
    hold.set()
    assert "waits for a yes" in worker.verdict()["problem"]
    cto.call("walls.updateSettings", {"frozen": False})
    (draft,) = cto.call("walls.listRequests")["requests"]
    decide(cto, {"requestId": draft["id"]})
    until(lambda: repository.pulls and not worker.work["delegation"]["problem"], "it has a pull request")


def test_a_journey_with_nothing_to_serve_waits_for_the_live_site_which_may_be_ahead(cto, model, live, tmp_path):
    journey = {"kind": "journey", "steps": [{"action": "expect", "value": "Welcome"}]}
    for check in (journey, {"kind": "url", "url": "/version"}):
        assert "no site to visit" in cto.refusal("work.spawn", {"initialPrompt": "Greet", "checks": [check]})
    cto.call("work.updateSettings", {"testCommand": TEST, "liveUrl": live, "liveCommitPath": "/version"})
    model.on("] Greet", runs(commits(42)))
    worker = Worker.spawn(cto, "Greet visitors", checks=[journey])
    assert ((progress := worker.verdict())["stage"], progress["done"]) == ("verified", False)
    decide(cto, cto.call("lanes.land", worker.lane))
    git(cto.root, "commit", "--allow-empty", "-qm", "Go on")
    (tmp_path / "index.html").write_text("Welcome")
    (tmp_path / "version").write_text(git(cto.root, "rev-parse", "main"))
    until(lambda: worker.work["delegation"]["done"], "it is live", 60)
