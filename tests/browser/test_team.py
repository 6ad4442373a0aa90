import re

from playwright.sync_api import expect

from tests.support import services
from tests.support.model_server import Reply
from tests.support.product import free_port
from tests.support.waiting import until

PASSWORD = "plum trombone 7"
ARE_CUT = "(names) => names.map((name) => name.scrollWidth > name.clientWidth)"


def test_a_newcomer_is_invited_seen_demoted_and_removed(visitor, new_visitor, cto, model):
    team = visitor.open_settings("Team")
    team.get_by_label("For whom").fill("The designer")
    visitor.button("Create link").click()
    expect(team.get_by_role("list", name="Open invitations")).to_contain_text("The designer")
    expect(team).to_contain_text("Give the server one with ADE_PUBLIC_URL")

    guest = new_visitor("phone")
    guest.page.goto(team.locator(".secret code").inner_text())
    guest.expect_fit()
    guest.page.get_by_label("Username").fill("designer")
    for label in ("Password", "Password confirmation"):
        guest.page.get_by_label(label, exact=True).fill(PASSWORD)
    guest.button("Create account and join").click()
    expect(guest.button("Also here: owner")).to_be_visible()
    expect(guest.composer).to_be_visible()
    model.on("Decide", Reply(calls=[("askUser", {"questions": [{"question": "Which one?"}]})]))
    cto.send("Decide.")
    expect(guest.page).to_have_title("(1) shop · adeproj")
    guest.expect_fit()
    assert guest.page.locator(".heading > :is(h1, .project-name)").evaluate_all(ARE_CUT) == [False, False]

    expect(team).not_to_contain_text("The designer")
    team.get_by_label("Role of designer").select_option("Viewer")
    expect(guest.composer).to_be_hidden()
    expect(guest.group("Question")).to_contain_text("A question for the team")
    expect(guest.page).to_have_title("shop · adeproj")
    guest.tolerate("status of 404")
    visitor.button("Remove designer").click()
    visitor.button("Remove").click()
    expect(guest.page.get_by_role("heading", name="You are no longer a member of shop")).to_be_visible()
    expect(team.get_by_role("list", name="Members").get_by_role("listitem")).to_have_count(1)
    cto.call("chat.interrupt")


def test_a_phone_is_paired_revoked_and_comes_back_with_a_password(person, new_visitor, embedded):
    desk, phone = person.visit(), new_visitor("phone", user_agent="Android Chrome Mobile")
    desk.link(f"Account of {person.name}").click()
    desk.link("Set a password").click()
    for label in ("New password", "New password confirmation"):
        desk.page.get_by_label(label, exact=True).fill(PASSWORD)
    desk.button("Save password").click()
    expect(desk.page.get_by_text("Your password is saved.")).to_be_visible()

    desk.button("Pair a device").click()
    phone.page.goto(f"{embedded.url}/pair#{desk.page.locator('.digits').inner_text().replace(' ', '')}")
    phone.button("Pair").click()
    expect(phone.composer).to_be_visible()
    phone.composer.fill("Half a thought")
    until(lambda: "Half a thought" in phone.page.evaluate("JSON.stringify(localStorage)"), "the draft is kept")
    phone.tolerate("status of 401")
    desk.button("Revoke Chrome on Android").click()
    desk.button("Revoke").click()
    phone.page.get_by_label("Username").fill(person.name)
    phone.page.get_by_label("Password").fill(PASSWORD)
    phone.button("Sign in").click()
    expect(phone.composer).to_have_value("Half a thought")


def test_two_browsers_on_two_servers_see_one_thread_through_a_redis_restart(new_product, new_visitor, model):
    def say_in_turn(word):
        for number, each in enumerate(visitors):
            model.on(f"{word} {number}", Reply(f"Answer to {word} {number}"))
            each.say(f"{word} {number}")

    def thread_of(each):
        return each.thread.locator(".bubble, .markdown")

    redis_port, second_port = free_port(), free_port()
    with services.redis_server(redis_port) as redis_url:
        first = new_product("team", REDIS_URL=redis_url).start()
        first.spawn("serve", "--port", str(second_port))
        cto = first.new_project().open()
        cto.add_user("colleague", "member")
        until(lambda: first.log.read_text().count("adeproj is running") == 2, "both servers listen")
        visitors = [new_visitor().open_thread(cto), new_visitor().open_thread(cto, "colleague")]
        visitors[1].page.goto(visitors[1].page.url.replace(str(first.port), str(second_port)))
        expect(visitors[0].button("Also here: colleague")).to_be_visible()
        say_in_turn("Before")
    say_in_turn("During")
    with services.redis_server(redis_port):
        say_in_turn("After")
        said = [f"{word} {number}" for word in ("Before", "During", "After") for number in (0, 1)]
        texts = [re.compile(".")] * 2 + [text for each in said for text in (each, f"Answer to {each}")]
        for each in visitors:
            expect(thread_of(each)).to_have_text(texts, timeout=60_000)


def test_a_rename_reaches_the_pages_that_others_have_open(visitor, new_visitor, cto, embedded):
    cto.add_user("watcher", "member")
    colleague = new_visitor().open(cto, "watcher", "work")
    expect(colleague.page).to_have_title("Work · shop · adeproj")
    name = visitor.open_settings("Setup").get_by_label("Project name")
    embedded.new_project("elsewhere")
    expect(visitor.page.locator(".nav-item", has_text="elsewhere")).to_be_attached()
    embedded.call("projects.update", {"id": cto.project_id, "name": "bazaar"})
    expect(colleague.page).to_have_title("Work · bazaar · adeproj")
    expect(name).to_have_value("bazaar")
    for each in (visitor, colleague):
        expect(each.page.locator(".heading .project-name")).to_have_text("bazaar")
        expect(each.page.locator(".nav-item", has_text="bazaar")).to_be_attached()
