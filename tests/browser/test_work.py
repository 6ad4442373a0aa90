"""The Work view, and what the thread shows of delegated work."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.dialects import shell
from tests.support.github import TOKEN
from tests.support.model_server import Reply
from tests.support.product import CLAUDE
from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import RED_GREEN, TEST, Worker, add_red_test, commits, put_on_github, runs

MARKUP = "<img src=x onerror=alert(1)>"
VERDICT_MS = 90_000
SERVE = "python3 -m http.server $PORT"


@pytest.fixture
def cto(embedded, model):
    project = embedded.new_project()
    (project.root / "Makefile").write_text(f"test:\n\t{TEST}\n")
    add_red_test(project.root)
    return project.open()


def test_a_request_ends_as_a_proven_pull_request_that_lands_with_a_yes(visitor, cto, model, github):
    repository = put_on_github(cto, github)
    repository.check_runs.default_factory = lambda: [{"name": "lint", "conclusion": "success"}]
    task = {"title": "Mend the total", "initialPrompt": "Make it add up.", "checks": [RED_GREEN]}
    runtime = {"provider": CLAUDE["provider"], "modelId": CLAUDE["model"]}
    model.on("The total is off", Reply(calls=[("spawnChat", task | runtime)]), Reply("A worker has it."))
    model.on("] Make it add up", runs(commits(41)), Reply("It passes.", hold=(first_attempt := model.hold())))
    model.on("The total is 41", runs(commits(42)), Reply("Now it really does."))
    model.on("Pull request #1 is open", Reply("It is proven, and its pull request is open."))

    visitor.say("The total is off")
    card = visitor.group("Delegation")
    expect(card).to_contain_text(re.compile("Mend the total.*Working.*Attempt 1 of 3"))
    first_attempt.set()
    expect(card).to_contain_text(re.compile("Verified.*Attempt 2 of 3.*PR #1, open"), timeout=VERDICT_MS)
    expect(visitor.turn("Verified: Mend the total")).to_contain_text("It is proven, and its pull request is open.")
    expect(visitor.thread.locator(".system-message .report")).to_have_count(1)

    card.get_by_role("link", name="Mend the total").click()
    expect(visitor.turn("Make it add up.").locator(".byline").first).to_contain_text(re.compile("CTO.*sent for owner"))
    expect(visitor.turn("Attempt 1 failed the server's checks")).to_contain_text("Now it really does.")
    attempts = visitor.open_tab("Proof").locator(".attempt")
    expect(attempts).to_contain_text(["Attempt 2Verified", "Attempt 1Failed"])
    attempts.last.get_by_text("Attempt 1").click()
    expect(attempts.last.get_by_role("group", name="Output")).to_contain_text("The total is 41")
    expect(visitor.open_tab("Changes").locator(".line:is(.removed, .added)")).to_have_text(["-40", "+42"])

    pull = visitor.open_tab("Pull request")
    expect(pull.get_by_role("link", name="#1 Mend the total")).to_have_attribute("href", repository.pull(1)["html_url"])
    expect(pull.get_by_role("listitem").filter(has_text="lint").get_by_role("img")).to_have_accessible_name("passed")
    pull.get_by_label("Method").select_option("Squash")
    visitor.button("Land pull request").click()
    expect(visitor.group("Landing draft")).to_contain_text(re.compile("Pull request #1: squash.*Verified"))
    assert git(repository.folder, "show", "main:total.txt") == "40"
    visitor.button("Approve").click()
    expect(visitor.group("Settled")).to_contain_text(re.compile("Mend the total.*Landed"))
    expect(pull).to_contain_text("Merged")
    assert git(repository.folder, "show", "main:total.txt") == "42"
    assert any("claude-cli" in request.headers["user-agent"] for request in model.turns("The total is 41"))


def test_a_worker_is_started_steered_answered_and_stopped_on_a_phone(new_visitor, cto, model):
    model.on("] Tidy up", Reply("Looking around", hold=(hold := model.hold())))
    model.on("Publish it too", Reply(calls=[shell("npm publish")]), Reply("Carrying on", hold=model.hold()))
    visitor = new_visitor("phone").open(cto, view="work")
    visitor.button("Start a task").click()
    visitor.page.get_by_label("Task").fill("Tidy up")
    visitor.expect_fit()
    visitor.button("Start").click()
    expect(visitor.turn("Tidy up")).to_contain_text("Looking around")
    worker = Worker(cto, cto.call("work.list")["chats"][0])

    visitor.composer.fill("Publish it too")
    visitor.composer.press("Control+Enter")
    until(lambda: worker.events("user_message")[-1]["text"] == "Publish it too", "it is sent")
    steer = worker.events("user_message")[-1]["steerId"]
    until(lambda: worker.is_handed_over(steer), "the runtime has it")
    hold.set()
    expect(visitor.turn("Tidy up")).to_contain_text(re.compile("Read mid-turn.*Publish it too", re.DOTALL))
    expect(visitor.group("Approval")).to_contain_text("npm publish")
    visitor.link("All work").click()
    expect(visitor.group("Needs you")).to_contain_text("Tidy up")
    visitor.expect_fit()

    visitor.open_thread(cto)
    expect(visitor.page.get_by_text("“Tidy up” needs you")).to_be_visible()
    visitor.link("Open the chat").click()
    expect(visitor.group("Approval")).to_be_visible()
    visitor.expect_fit()
    visitor.button("Decline").click()
    expect(visitor.turn("Tidy up")).to_contain_text("Carrying on")
    visitor.button("Stop").click()
    expect(visitor.turn("Tidy up")).to_contain_text("Interrupted")
    expect(visitor.open_tab("Proof")).to_contain_text("The worker was stopped")
    visitor.expect_fit()
    assert worker.work["delegation"]["stage"] == "stopped"

    model.on("Go on, please", Reply("Back at it", hold=model.hold()))
    visitor.open_tab("Chat")
    visitor.say("Go on, please")
    expect(visitor.turn("Go on, please")).to_contain_text("Back at it")
    expect(visitor.work.locator(".work-title")).to_contain_text("Working")


def test_stopping_a_worker_cancels_what_is_queued_behind_it(new_visitor, cto, model):
    model.on("] Tidy up", Reply("Looking around", hold=model.hold()))
    model.on("Go on", Reply("Back at it", hold=model.hold()))
    worker = Worker.spawn(cto, "Tidy up")
    visitor = new_visitor().open(cto, view="work", chat=worker.session_id)

    def expect_cancelled(running, queued, stop):
        expect(visitor.turns.last).to_contain_text(running)
        visitor.say(queued)
        expect(visitor.page.get_by_text("1 message queued")).to_be_visible()
        stop()
        expect(visitor.turn(running)).to_contain_text("Interrupted")
        expect(visitor.turn(queued)).to_contain_text("Cancelled")
        assert worker.reaches("stopped")
        assert not model.turns(queued)

    expect_cancelled("Looking around", "Paint it red", visitor.button("Stop").click)
    visitor.say("Go on")
    expect_cancelled("Back at it", "Paint it blue", lambda: visitor.composer.press("Escape"))


def test_a_chat_is_settled_overridden_snoozed_and_woken(new_visitor, cto):
    chat = cto.new_chat(title="Why is it slow?")
    visitor = new_visitor().open(cto, view="work", chat=chat.session_id, tab="manage")

    def expect_under(group, words=""):
        expect(visitor.roster.get_by_role("group", name=group)).to_contain_text(re.compile(f"slow.*{words}"))

    visitor.page.get_by_label("Outcome").fill("An index was missing")
    visitor.button("Settle").click()
    expect_under("Settled", "An index was missing")
    for override, group in (("Always active", "Ready"), ("No override", "Settled")):
        visitor.page.get_by_role("radio", name=override).check()
        expect_under(group)
    visitor.button("Unsettle").click()
    expect_under("Ready")

    visitor.button("1 hour").click()
    expect_under("Snoozed", "Until")
    visitor.button("Wake").click()
    expect_under("Ready", "Woken by hand")
    visitor.button("1 day").click()
    expect_under("Snoozed")
    chat.call("chat.requestAttention", {"note": "Which index?"})
    expect_under("Needs you", "Which index")
    expect(visitor.work).to_contain_text("Woken because it needed a person")
    expect(visitor.link("Work 1 waiting for a person")).to_be_visible()


def test_the_proof_shows_screenshots_changed_tests_and_staleness_and_markup_stays_text(new_visitor, cto, model):
    files = f"echo '{MARKUP}' > '<b>é.txt' && echo Welcome > index.html && echo \"echo '{MARKUP}'\" > test_total.sh"
    model.on("] Greet", runs(f"{files} && git add -A && git commit -qm Greet"))
    steps = [{"action": "expect", "value": "Welcome"}]
    checks = [{"kind": "command", "command": TEST}, {"kind": "journey", "serve": SERVE, "steps": steps}]
    worker = Worker.spawn(cto, "Greet them", title=MARKUP, checks=checks)
    visitor = new_visitor().open_thread(cto)
    report = visitor.thread.locator(".report")
    expect(report.locator("summary")).to_contain_text([f"Verified: {MARKUP}"], timeout=VERDICT_MS)
    report.get_by_text("Changed tests", exact=True).click()
    visitor.link("See the proof").click()
    proof = visitor.work.get_by_role("tabpanel", name="Proof")
    expect(proof.locator(".attempt")).to_contain_text("test_total.sh (edited)")
    expect(proof.get_by_role("img", name="Screenshot 1")).not_to_have_js_property("naturalWidth", 0)
    proof.locator("summary", has_text=TEST).click()
    expect(proof.get_by_role("group", name="Output").first).to_contain_text(MARKUP)

    file = visitor.open_tab("Changes").locator(".file", has_text="<b>é.txt")
    expect(file.locator(".line.added")).to_have_text(f"+{MARKUP}")
    expect(visitor.work.get_by_role("heading", level=2)).to_have_text(MARKUP)
    expect(visitor.roster).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*Changed tests"))
    expect(visitor.page.locator("img[src=x], .work b")).to_have_count(0)

    git(worker.folder, "commit", "-q", "--allow-empty", "-m", "Later")
    expect(visitor.open_tab("Proof")).to_contain_text("The lane has a later commit")
    expect(visitor.roster).to_contain_text("Stale proof")


def test_a_lane_is_made_renamed_proposed_archived_and_deleted_with_a_yes(new_visitor, cto, github):
    repository = put_on_github(cto, github)
    check = {"name": MARKUP, "conclusion": None, "html_url": "javascript:alert(1)"}
    repository.check_runs.default_factory = lambda: [check]
    visitor = new_visitor()
    visitor.page.clock.install()
    visitor.tolerate("status of 400")
    visitor.open(cto, view="work").button("New lane").click()
    visitor.page.get_by_label("Name").fill("Gifts")
    visitor.page.get_by_label("Base branch").fill("nowhere")
    visitor.button("Create lane").click()
    expect(visitor.page.get_by_role("dialog", name="New lane")).to_contain_text("There is no branch 'nowhere'")
    visitor.page.get_by_label("Base branch").clear()
    visitor.button("Create lane").click()
    expect(visitor.group("Lanes with no chat")).to_contain_text("GiftsFrom main")
    (lane,) = (each for each in cto.call("lanes.list")["lanes"] if not each["isPrimary"])
    folder = Worker(cto, {"sessionId": None, "lane": lane}).folder
    git(folder, "commit", "-q", "--allow-empty", "-m", "Begin")
    (folder / "notes.txt").write_text("Only here\n")
    visitor.work.get_by_label("Lane name").fill("Gift cards")
    visitor.button("Rename").click()
    expect(visitor.group("Lanes with no chat")).to_contain_text("Gift cards")

    pull = visitor.open_tab("Pull request")
    visitor.page.clock.pause_at(visitor.page.evaluate("Date.now() / 1000") + 60)
    visitor.button("Open pull request").click()
    expect(pull.get_by_role("listitem")).to_have_text(MARKUP)
    expect(pull.get_by_role("listitem").get_by_role("link")).to_have_count(0)
    check["conclusion"] = "failure"
    asked = len(repository.answered)
    visitor.page.clock.fast_forward(14_000)
    expect(visitor.open_tab("Changes")).to_contain_text("No changes")
    expect(visitor.open_tab("Pull request")).to_contain_text("Still running")
    assert len(repository.answered) == asked
    visitor.page.clock.fast_forward(2000)
    visitor.page.clock.resume()
    expect(pull).to_contain_text("Some failed")

    cto.call("prs.approve", {"number": 1, "body": MARKUP})
    visitor.link("The thread needs you").click()
    expect(visitor.group("Pull request draft")).to_contain_text(re.compile(f"Approve it.*{re.escape(MARKUP)}"))
    visitor.button("Deny").click()
    expect(visitor.group("Pull request draft")).to_be_hidden()
    visitor.page.go_back()

    visitor.open_tab("Manage")
    visitor.button("Archive").click()
    expect(visitor.group("Archived")).to_contain_text("Gift cards")
    visitor.button("Delete lane").click()
    visitor.button("Delete").click()
    expect(visitor.group("Lane deletion draft")).to_contain_text(re.compile(r"1 uncommitted file:\s+notes.txt"))
    assert folder.exists()
    visitor.button("Approve").click()
    expect(visitor.page.get_by_text("No work yet")).to_be_visible()
    assert not folder.exists()


def test_an_owner_sets_the_rules_and_a_viewer_only_watches(new_visitor, cto, model):
    owner = new_visitor().open(cto, view="work")
    owner.button("Settings").click()
    owner.tolerate("status of 409")
    owner.settings.get_by_label("Verified lanes land by themselves").check()
    owner.button("Save settings").click()
    expect(owner.settings.locator(".rules").get_by_role("status")).to_contain_text("test command")
    owner.button("Use make test, as found in the repository").click()
    expect(owner.settings.get_by_label("Test command")).to_have_value("make test")
    owner.settings.get_by_label("Test command").fill(TEST)
    owner.settings.get_by_label("Attempts for each task").fill("1")
    owner.settings.get_by_label("Workers at once").fill("2")
    owner.settings.get_by_label("Live URL").fill(live_url := cto.product.url)
    owner.button("Save settings").click()
    owner.settings.get_by_label("GitHub token").fill(TOKEN)
    owner.button("Save token").click()
    expect(owner.settings.get_by_text("Saved.", exact=True)).to_have_count(2)
    expect(owner.settings.get_by_label("GitHub token")).to_have_value("")
    owner.button("Close settings").click()
    saved = cto.call("work.getSettings")
    assert (saved["landVerified"], saved["maxWorkers"], saved["liveUrl"]) == (True, 2, live_url)

    model.on("] Mend", runs(commits(41)))
    worker = Worker.spawn(cto, "Mend the total", checks=[RED_GREEN])
    cto.add_user("bystander", "viewer")
    viewer = new_visitor().open(cto, "bystander", view="work", chat=worker.session_id)
    expect(owner.group("Stopped or failed")).to_contain_text("Mend the total", timeout=VERDICT_MS)
    owner.link("Mend the total").click()
    expect(owner.group("What would land")).to_contain_text("not verified")
    cto.call("lanes.land", worker.lane)
    expect(viewer.group("Landing draft")).to_contain_text(
        re.compile("not verified.*A local merge.*Failed.*Waiting for a member")
    )
    expect(viewer.composer).to_have_count(0)
    for tab, words in (("Proof", "total is 41"), ("Pull request", "local merge"), ("Manage", "not change it")):
        expect(viewer.open_tab(tab)).to_contain_text(words)
        expect(viewer.work.get_by_role("button")).to_have_count(0)
    expect(viewer.page.get_by_role("radio", name="Always active")).to_be_disabled()
    expect(viewer.button("Start work").or_(viewer.button("New lane"))).to_have_count(0)
    viewer.button("Settings").click()
    expect(viewer.settings.get_by_label("Test command")).to_have_value(TEST)
    expect(viewer.settings.get_by_label("Test command")).to_be_disabled()


def test_a_plain_chat_is_started_renamed_and_deleted_and_then_the_project_goes(visitor, cto):
    visitor.tolerate("404")
    visitor.open(cto, view="work").button("New chat").click()
    visitor.say("Tidy the imports")
    expect(visitor.roster).to_contain_text("Tidy the imports")
    manage = visitor.open_tab("Manage")
    manage.get_by_label("Title").fill("Imports")
    visitor.button("Rename chat").click()
    expect(visitor.work.get_by_role("heading", name="Imports", exact=True)).to_be_visible()
    visitor.button("Delete chat").click()
    visitor.button("Delete").click()
    expect(visitor.page.get_by_role("heading", name="No work yet")).to_be_visible()

    visitor.open_thread(cto).open_settings("Setup").get_by_label("Project name").fill("Bells")
    visitor.button("Save project").click()
    expect(visitor.page).to_have_title(re.compile("Bells"))
    expect(visitor.page.locator("header .project-name")).to_have_text("Bells")
    visitor.button("Remove project").click()
    visitor.button("Remove").click()
    expect(visitor.page.get_by_role("heading", name="You are no longer a member of Bells")).to_be_visible()
