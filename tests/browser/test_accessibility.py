"""axe-core on every page, in light and dark, and the keyboard's reach."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.waiting import until
from tests.support.work import commits, runs

AXE = Path(__file__).parents[2] / ".tools/axe/node_modules/axe-core/axe.min.js"
SERIOUS = """async (rules) => {
  const { violations } = await axe.run({ resultTypes: ["violations"], ...(rules && { runOnly: rules }) });
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 150)} ${node.any[0]?.message ?? ""}`));
}"""
ONLY_FOR_A_MOUSE = """() => {
  const control = "a[href], button, summary, label, input, select, textarea, [tabindex], [aria-controls]";
  const driven = (element) => element.closest("[role=grid], [role=listbox]");  // by the arrow keys in its combobox
  return [...document.querySelectorAll("body *")]
    .filter((element) => element.checkVisibility() && getComputedStyle(element).cursor === "pointer")
    .filter((element) => !element.closest(control) && !element.querySelector(control) && !driven(element))
    .map((element) => `mouse only: ${element.outerHTML.slice(0, 150)}`);
}"""
ANSWER = "# Plan\n\nSee [this](https://example.com).\n\n```python\nprint('hi')  # a note\n```\n\n|a|b|\n|-|-|\n|1|2|"
QUESTION = {"question": "Which one?", "options": [{"label": "Red", "description": "Warm"}, {"label": "Blue"}]}


class Audit:
    def __init__(self, visitor):
        self.page, self.found = visitor.page, {}

    def __call__(self, name, ready):
        expect(ready.filter(visible=True).first).to_be_visible()
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        for scheme, rules in (("dark", ["color-contrast", "link-in-text-block"]), ("light", None)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.evaluate("Promise.allSettled(document.getAnimations().map((each) => each.cancel()))")
            for problem in self.page.evaluate(SERIOUS, rules) + self.page.evaluate(ONLY_FOR_A_MOUSE):
                self.found.setdefault(problem, f"{name}, {scheme}")


@pytest.fixture
def audit(visitor):
    if not AXE.exists():
        pytest.skip("axe-core is missing. `make test` installs it.")
    yield (audit := Audit(visitor))
    assert not audit.found, "\n".join(f"{place}: {problem}" for problem, place in audit.found.items())


def test_the_environment(visitor, cto, audit):
    cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": "plum-tree-orchard"})
    cto.call("work.proposeEnvironment", {"testCommand": "false", "services": [{"name": "redis"}], "reason": "Why not"})
    audit("proposal", visitor.button("Accept and try it"))
    visitor.open(cto, view="work").button("Environment").click()
    audit("environment", visitor.button("Save secret"))


def test_the_thread_its_settings_and_search(visitor, cto, model, audit):
    cto.call("cto.saveMemory", {"fact": "We ship on Mondays."})
    model.on("Plan it", Reply(ANSWER, calls=[("askUser", {"questions": [QUESTION]})]))
    cto.call("walls.draftEmail", {"to": ["a@example.com"], "subject": "One", "body": "Hello"})
    cto.send("Plan it.")
    audit("thread", visitor.page.get_by_text("Which one?"))
    visitor.open_settings("Identity")
    for title in visitor.settings.get_by_role("tab").all_inner_texts():
        section = visitor.open_settings(title)
        visitor.page.wait_for_load_state("networkidle")
        audit(title, section.locator("p, label"))
    visitor.page.keyboard.press("Escape")
    audit("search", visitor.search("Mondays"))
    cto.call("chat.interrupt")


def test_work_and_linear(visitor, cto, model, audit, linear_site):
    model.on("] Mend it", runs(commits(42)), Reply("Done."))
    work = cto.call("work.spawn", {"title": "Total", "initialPrompt": "Mend it."})["sessionId"]
    visitor.open(cto, view="linear")
    audit("Linear, not connected", visitor.page.get_by_role("main").get_by_role("button"))
    (workspace := linear_site.new_workspace()).add_issue("Mend the total", description="It is **off**.")
    cto.call("cto.setLinearToken", {"token": workspace.key})
    visitor.open(cto, view="linear", issue="ENG-1")
    audit("an issue", visitor.page.get_by_text("It is off."))
    until(lambda: cto.call("work.get", {"sessionId": work})["proofs"], "it is checked")
    visitor.open(cto, view="work", chat=work)
    audit("a worker", visitor.work.get_by_text("Done."))
    for title in visitor.work.get_by_role("tab").all_inner_texts()[1:]:
        audit(title, visitor.open_tab(title).locator("p, li, summary, label"))


def test_orchestration(visitor, cto, audit):
    cto.call("agents.create", {"name": "Billing", "scope": "invoices"})
    cto.call("bus.ask", {"to": "Billing", "text": "Who is late?"})
    cto.call("cto.addOpenLoop", {"title": "Renew", "priority": "P0", "due": "2020-01-31"})
    cto.call("queue.propose", {"instruction": "Fix the total."})
    cto.call("cto.openPane", {"title": "Move"})
    visitor.open(cto, view="orchestration", tab="loops")
    expect(visitor.button("Dismiss")).to_be_visible()
    for tab in visitor.page.get_by_role("tab").all():
        tab.click()
        audit(tab.inner_text(), visitor.page.get_by_role("tabpanel").locator("li, textarea"))


def test_chats_the_account_the_ways_in_and_the_admin(visitor, embedded, cto, person, audit):
    page, chat = visitor.page, person.new_chat()
    chat.say("Hello")
    invitation = cto.call("team.invite")["url"]
    visitor.open(embedded.new_project())
    audit("onboarding", page.get_by_role("radio"))
    for path, ready in [("/admin/", "#content"), ("/admin/cto/fact/", "#content"), ("/account/password", "form")]:
        page.goto(embedded.url + path)
        audit(path, page.locator(ready))
    for path, ready in [("/chats", "textarea"), (f"/chats/{chat.session_id}", ".turn"), ("/account", ".people li")]:
        visitor.visit(embedded, path, person.name)
        audit(path, page.locator(ready))
    visitor.button("Pair a device").click()
    audit("pairing", page.locator(".digits"))
    page.context.clear_cookies()
    visitor.tolerate("status of 404", "status of 401")
    for url in (invitation, *(embedded.url + path for path in ("/sign-in", "/pair", "/join/over", "/nowhere"))):
        page.goto(url)
        audit(url, page.locator("h1"))


def test_a_person_with_only_a_keyboard_writes_answers_a_card_and_changes_a_setting(visitor, cto, model):
    keyboard = visitor.page.keyboard

    def tab_to(target, key="Tab"):
        for _ in range(60):
            if target.evaluate("(element) => element === document.activeElement"):
                return
            keyboard.press(key)
        pytest.fail(f"Tab never reaches {target}")

    model.on("Tell them", Reply(calls=[("sendEmail", {"to": ["a@example.com"], "subject": "One", "body": "Hi"})]))
    tab_to(visitor.composer)
    keyboard.type("Tell them.\n")
    tab_to(visitor.button("Deny"), "Shift+Tab")
    assert visitor.button("Deny").evaluate("(element) => getComputedStyle(element).outlineStyle") != "none"
    keyboard.press("Enter")
    until(lambda: cto.call("walls.listRequests")["requests"][0]["status"] == "denied", "it is denied")
    tab_to(visitor.button("Settings"))
    keyboard.press("Enter")
    tab_to(visitor.settings.get_by_role("tab", name="Identity"))
    keyboard.press("End")
    keyboard.press("ArrowLeft")
    tab_to(visitor.button("Create link"))
    keyboard.press("Enter")
    expect(visitor.section("Team").locator(".secret code")).to_contain_text("/join/")
    keyboard.press("Escape")
    expect(visitor.button("Settings")).to_be_focused()
