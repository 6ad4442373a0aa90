"""The environment's card, in the thread and on the Work page."""

import pytest
from playwright.sync_api import expect

from tests.support.environments import accept, add_project, repo_with, settled_environment
from tests.support.model_server import Reply
from tests.support.work import Worker, commits, runs

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def proposed(embedded, model, tmp_path, sandbox_works):
    makefile = f"test:\n\t@echo 'Warming up {MARKUP}'; sleep 2; test -f built\n"
    cto = add_project(embedded, repo_with(tmp_path / "shop", {"Makefile": makefile})).open()
    settled_environment(cto)
    return cto


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_from_the_proposal_through_a_red_trial_and_the_ctos_change_to_green(new_visitor, proposed, model, screen):
    change = {"setupCommand": "touch built", "reason": f"The tests need a build. {MARKUP}"}
    model.on("trial is red", Reply(calls=[("proposeEnvironment", change)], hold=(thinking := model.hold())))
    visitor = new_visitor(screen).open_thread(proposed)
    card = visitor.group("Environment")
    expect(card.get_by_label("Test command")).to_have_value("make test")
    visitor.expect_fit()
    visitor.say("Later, please.")
    expect(card.get_by_label("Test command")).to_be_hidden()
    visitor.button("Review").click()
    visitor.button("Accept and try it").click()
    expect(card.get_by_label("The trial’s output")).to_contain_text(f"Warming up {MARKUP}")
    expect(card).to_contain_text("The test command exited with status 2.")
    expect(visitor.thread).to_contain_text("The environment's trial is red.")
    thinking.set()
    expect(card).to_contain_text(change["reason"])
    expect(card.get_by_label("Setup command")).to_have_value("touch built")
    visitor.button("Accept and try it").click()
    expect(card).to_contain_text("The setup works, and the tests pass.")
    visitor.button("Close").click()
    expect(card).to_be_hidden()


def test_an_edit_outlives_news_and_a_refusal_and_a_member_only_reads(new_visitor, proposed):
    proposed.add_user("env-member", "member")
    member = new_visitor().open(proposed, "env-member", view="work")
    expect(member.group("Environment")).to_contain_text("An owner decides on this.")
    expect(member.page.get_by_label("Test command")).to_be_disabled()

    visitor = new_visitor().open(proposed, view="work")
    visitor.tolerate("400")
    card = visitor.group("Environment")
    card.get_by_label("Test command").fill('test "$GREETING" = "good day"')
    card.get_by_text("Variables, services and files").click()
    card.get_by_label("Variables", exact=True).fill('# from .env\nexport GREETING="good day"\nPATH=/')
    proposed.call("walls.updateSettings", {"allowedHosts": ["docs.example.test"]})
    expect(card.get_by_label("Allowed hosts")).to_have_value("docs.example.test")
    visitor.button("Accept and try it").click()
    expect(card).to_contain_text("The sandbox sets PATH itself.")
    card.get_by_label("Variables", exact=True).fill('export GREETING="good day"')
    visitor.button("Accept and try it").click()
    expect(member.group("Environment")).to_contain_text("The setup works, and the tests pass.")


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_the_sheet_takes_secrets_and_services(new_visitor, cto, screen, sandbox_works):
    visitor = new_visitor(screen).open(cto, view="work")
    visitor.button("Environment").click()
    sheet = visitor.page.get_by_role("dialog", name="Environment")
    sheet.get_by_label("Name", exact=True).fill("SHOP_TOKEN")
    sheet.get_by_label("Value").fill("plum-tree-orchard")
    visitor.button("Save secret").click()
    expect(visitor.button("Remove SHOP_TOKEN")).to_be_visible()
    sheet.get_by_label("Test command").fill("redis-cli echo $SHOP_TOKEN")
    sheet.get_by_text("Variables, services and files").click()
    visitor.button("Add a service").click()
    sheet.get_by_label("Service", exact=True).fill("redis")
    visitor.expect_fit()
    visitor.button("Save and try it").click()
    expect(sheet).to_contain_text("The setup works, and the tests pass.")
    expect(sheet.get_by_label("Port")).to_have_value("6379")
    expect(sheet.get_by_label("The trial’s output")).to_contain_text("[masked]")


def test_a_refused_host_is_a_card_beside_its_worker(new_visitor, cto, model, sandbox_works):
    accept(cto, setupCommand="echo No compiler; exit 1", testCommand="true")
    model.on("Fetch it", runs(f"curl -s https://pkg.example.test; {commits(1)}"))
    worker = Worker.spawn(cto, "Fetch it.")
    worker.verdict()
    visitor = new_visitor().open(cto, view="work", chat=worker.session_id)
    expect(visitor.work).to_contain_text("Its lane could not be set up")
    card = visitor.group("Allow this host? draft")
    expect(card).to_contain_text("pkg.example.test")
    card.get_by_role("button", name="Approve").click()
    expect(card).to_be_hidden()
    assert cto.call("work.getEnvironment")["hosts"] == ["pkg.example.test"]
