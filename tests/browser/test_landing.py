"""Landing from the Work page: the offer, the queue, and trouble that goes back to the worker."""

import re

import pytest
from playwright.sync_api import expect

from tests.delegation.desk import commit, head
from tests.support.repos import git
from tests.support.work import Worker, commits, runs

TESTS = "for test in test_*; do sh $test || exit 1; done"
VERDICT_MS = 90_000


@pytest.fixture
def cto(cto):
    commit(cto.root, lib="old() { :; }", test_a=". ./lib")
    cto.call("work.updateSettings", {"testCommand": TESTS})
    return cto


def verified(cto, model, title, command):
    model.on(f"] Do {title}", runs(command))
    worker = Worker.spawn(cto, f"Do {title}", title=title)
    assert worker.verdict()["stage"] == "verified"
    return worker


def test_two_clashing_lanes_reach_main_with_one_press_each_time(new_visitor, cto, model):
    rename = verified(cto, model, "Rename", commits("'new() { :; }'", "lib") + " && echo Later > notes")
    caller = verified(cto, model, "Caller", commits("'. ./lib; old'", "test_b"))
    model.on("Your work did not land", runs("git rebase main && " + commits("'. ./lib; new'", "test_b")))
    visitor = new_visitor().open(cto, view="work", chat=rename.session_id, tab="changes")
    expect(visitor.group("What would land")).to_contain_text(
        re.compile(r"Set lib to.*1 commit, 1 file, \+1 .1.*main has not moved.*stays behind: notes")
    )
    expect(visitor.group("What will land").locator(".file")).to_contain_text(["lib"])
    expect(visitor.group("Not committed")).to_contain_text("notes")
    visitor.button("Land").click()
    expect(visitor.open_tab("Proof")).to_contain_text("Done, and proven", timeout=VERDICT_MS)

    visitor.open(cto, view="work", chat=caller.session_id, tab="proof")
    expect(visitor.group("What would land")).to_contain_text("main has 1 commit that this lane lacks")
    visitor.button("Land").click()
    attempts = visitor.work.locator(".attempt")
    expect(attempts).to_contain_text(["Attempt 2Verified", "Merge failed", "Attempt 1Verified"], timeout=VERDICT_MS)
    expect(visitor.work).to_contain_text("Verified, and not landed yet")
    visitor.button("Land").click()
    expect(visitor.work).to_contain_text("Done, and proven", timeout=VERDICT_MS)
    expect(visitor.button("Land")).to_be_hidden()
    assert (cto.root / "test_b").read_text() == ". ./lib; new\n"
    visitor.open_thread(cto)
    expect(visitor.thread).to_contain_text(f"Landed on main as {head(cto.root)[:10]}: Caller.")


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_queue_shows_each_place_and_the_live_output(new_visitor, cto, model, screen):
    workers = [verified(cto, model, title, commits("1", title)) for title in ("Bells", "Horns")]
    cto.call("work.updateSettings", {"testCommand": "echo '<b>Under way'; sleep 600"})
    visitor = new_visitor(screen)
    for worker in workers:
        visitor.open(cto, view="work", chat=worker.session_id).button("Land").click()
        expect(visitor.group("Landing draft")).to_contain_text("in the queue")
    expect(visitor.group("Landing draft")).to_contain_text("Number 2 to land")
    visitor.expect_fit()
    visitor.open(cto, view="work")
    expect(visitor.roster.get_by_role("group", name="Landing queue").get_by_role("link")).to_contain_text(
        [re.compile("Bells.*Checking the merge"), re.compile("Horns.*Number 2 to land")]
    )
    if screen == "phone":
        visitor.link("Bells").click()
    for _ in workers[: 1 if screen == "phone" else 2]:
        expect(visitor.group("Output of the merge’s checks").first).to_contain_text("<b>Under way")
        visitor.expect_fit()
        count = len(cto.call("landings.list")["queued"])
        visitor.button("Take out of the queue").first.click()
        expect(visitor.button("Take out of the queue")).to_have_count(0 if screen == "phone" else count - 1)
    for landing in cto.call("landings.list")["queued"]:
        cto.product.post("landings.cancel", {"landingId": landing["landingId"]}, projectId=cto.project_id)
    assert "Bells" not in git(cto.root, "ls-files")


def test_a_card_follows_main_and_goes_with_a_later_commit(new_visitor, cto, model):
    worker = verified(cto, model, "Greet", commits("Helo", "greeting"))
    cto.call("lanes.land", worker.lane)
    visitor = new_visitor().open(cto, view="work", chat=worker.session_id)
    expect(visitor.roster.get_by_role("group", name="Needs you")).to_contain_text("Greet")
    card = visitor.group("Landing draft")
    expect(card).to_contain_text(re.compile("Set greeting to Helo.*main has not moved"))
    commit(cto.root, greeting="Howdy")
    expect(card).to_contain_text(re.compile("It conflicts with main in greeting.*main has 1 commit"))
    commit(worker.folder, greeting="Hello")
    expect(card).to_be_hidden()


def test_a_viewers_card_in_the_thread_follows_main_and_leads_to_the_diff(new_visitor, cto, model):
    worker = verified(cto, model, "Greet", commits("Hello", "greeting"))
    cto.call("lanes.land", worker.lane)
    later = cto.call("work.spawn", {"title": "Later", "initialPrompt": "Wave.", "after": [worker.session_id]})
    commit(cto.root, other="News")
    cto.add_user("landing-viewer", "viewer")
    visitor = new_visitor().open_thread(cto, "landing-viewer")
    expect(visitor.group("Landing draft")).to_contain_text("main has 1 commit")
    visitor.link("See the changes").click()
    expect(visitor.group("What will land").locator(".file")).to_contain_text(["greeting"])
    expect(visitor.page).to_have_url(re.compile(f"chat={worker.session_id}&tab=changes"))
    expect(visitor.group("Needs a member")).to_contain_text("Greet")
    visitor.open(cto, "landing-viewer", view="work", chat=later["sessionId"])
    expect(visitor.turn("Wave.")).to_contain_text("Waiting for other work to land")


def test_a_red_base_is_shown_and_a_landing_on_it_is_called_unproven(new_visitor, cto, model):
    culprit = commit(cto.root, test_c="exit 1")
    model.on("] Ring", runs(commits("1", "bells")))
    worker = Worker.spawn(cto, "Ring")
    visitor = new_visitor().open(cto, view="work", chat=worker.session_id, tab="proof")
    expect(visitor.page.get_by_text(f"main is red, since {culprit[:10]}.")).to_be_visible(timeout=VERDICT_MS)
    expect(visitor.group("What would land")).to_contain_text("Unproven. main is red")
    visitor.button("Land unproven").click()
    expect(visitor.work).to_contain_text("Landed, but not proven", timeout=VERDICT_MS)
