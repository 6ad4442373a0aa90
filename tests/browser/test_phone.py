"""The installed app."""

import json
import re

from playwright.sync_api import expect

from tests.browser import visitor as visitors
from tests.support.model_server import Reply
from tests.support.waiting import until

KEPT = """async () => {
  const names = (await caches.keys()).filter((name) => name.startsWith("ade-private"));
  const requests = await Promise.all(names.map(async (name) => (await caches.open(name)).keys()));
  return requests.flat().map(({ url }) => url).join() + Object.keys(localStorage).join();
}"""
# The headless browser has no notifications and no badge of its own.
RECORD = """() => {
  self.shown = [];
  registration.showNotification = async (_, { body, data }) => shown.push(body, data);
  navigator.setAppBadge = async (count) => shown.push(count);
}"""


def test_case_11_offline_it_opens_and_sends_wait_through_a_reload_then_go_once_in_order(
    new_product, new_visitor, model
):
    product = new_product().start()
    cto, texts = product.new_project().open(), ["First", "Second", "Third"]
    cto.say("Said before")
    visitor = new_visitor("phone", service_workers="allow").open_thread(cto)
    page, unsent = visitor.page, visitor.page.get_by_role("list", name="Unsent messages").get_by_role("listitem")
    until(lambda: all(each in page.evaluate(KEPT) for each in (cto.session_id, "/cto", "/chats")), "it is kept")
    visitor.tolerate("WebSocket connection", "net::ERR_")
    product.kill()

    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    for text in texts:
        visitor.say(text)
    page.goto(f"{product.url}/chats")
    visitor.composer.fill("A new chat")
    visitor.button("Send").click()
    expect(page.get_by_text("Starting a chat needs the server")).to_be_visible()
    page.goto(product.url)
    expect(visitor.turn("Said before")).to_contain_text("Understood.")
    expect(unsent).to_contain_text([f"{text}Queued" for text in texts])
    visitor.expect_fit()
    for control in (visitor.link("Account of"), visitor.button("Sign out")):
        if not control.is_visible():
            visitor.button("Open menu").click()
        control.click()
        expect(page.get_by_role("dialog")).to_contain_text("needs the server")
        visitor.button("Close").click()
    visitor.button("Close menu").click()

    product.start()
    expect(visitor.turn("Third")).to_contain_text("Understood.")
    expect(unsent).to_have_count(0)
    assert [event["text"] for event in cto.events("user_message") if event["deliveryState"] == "delivered"][2:] == texts

    visitor.button("Open menu").click()
    visitor.button("Sign out").click()
    expect(visitor.button("Sign in")).to_be_visible()
    assert page.evaluate(KEPT) == ""


def test_a_push_becomes_a_notification_that_holds_its_link(new_visitor, cto):
    page = new_visitor(service_workers="allow").open_thread(cto).page
    devtools, workers = page.context.new_cdp_session(page), []
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: workers.extend(event["registrations"]))
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    devtools.send("ServiceWorker.enable")
    until(lambda: page.evaluate("true") and workers, "the worker is known")
    [worker] = page.context.service_workers
    worker.evaluate(RECORD)
    push = {"key": "1", "title": "shop", "body": "A draft waits for a yes.", "url": "/cto?card=1", "waiting": 1}
    message = {"origin": cto.product.url, "registrationId": workers[0]["registrationId"], "data": json.dumps(push)}
    devtools.send("ServiceWorker.deliverPushMessage", message)
    assert until(lambda: worker.evaluate("shown"), "it is shown", 10) == [push["body"], push["url"], 1]


def test_a_queued_message_that_is_refused_stays_and_holds_up_the_later_ones(visitor, cto):
    unsent = visitor.page.get_by_role("list", name="Unsent messages").get_by_role("listitem")
    visitor.tolerate("net::ERR_", "WebSocket connection", "status of 400")
    visitor.page.context.set_offline(True)
    visitor.say("x" * 200_001)
    visitor.say("Behind it")
    visitor.page.context.set_offline(False)
    expect(unsent).to_contain_text(["200,000", "Behind itQueued"])
    unsent.first.get_by_role("button", name="Discard").click()
    expect(visitor.turn("Behind it")).to_contain_text("Understood.")


def test_a_link_opens_its_card_and_the_title_counts_what_waits(new_visitor, cto, model):
    emails = [
        {"to": ["a@example.com"], "subject": subject, "body": "Hello\n" * 30} for subject in ("One", "Two", "Three")
    ]
    cto.add_user("linked", "member")
    drafts = [cto.call("walls.draftEmail", email)["id"] for email in emails]
    visitor = new_visitor("phone").open(cto, "linked", card=drafts[1])
    expect(visitor.group("Email draft").filter(has_text="Two")).to_be_focused()
    expect(visitor.page).to_have_title("(3) shop · adeproj")
    model.on("Decide", Reply(calls=[("askUser", {"questions": [{"question": "Which one?"}]})]))
    cto.send("Decide.")
    visitor.open(cto, "linked", card=cto.pending()["itemId"])
    expect(visitor.page.locator(".card").filter(has_text="Which one?")).to_be_focused()
    visitor.page.goto(f"{cto.product.url}/chats")
    expect(visitor.page).to_have_title("(4) New chat · adeproj")


def test_what_is_unsent_outlasts_a_password_change_and_waits_for_its_author(new_visitor, cto, embedded):
    def set_password(visitor, password):
        visitors._cookies.pop((embedded.home, "traveller"), None)  # so that this browser gets a session of its own
        visitor.visit(embedded, "/account", "traveller")
        visitor.link(re.compile("(Set a|Change).* password")).click()
        for label in ("New password", "New password confirmation"):
            visitor.page.get_by_label(label, exact=True).fill(password)
        visitor.button("Save password").click()
        expect(visitor.page.get_by_text("Your password is saved.")).to_be_visible()

    for name in ("traveller", "borrower"):
        cto.add_user(name, "member")
    set_password(new_visitor(), "pear clarinet 5")
    visitors._cookies.pop((embedded.home, "traveller"))
    phone = new_visitor("phone").open_thread(cto, "traveller")
    unsent = phone.page.get_by_role("list", name="Unsent messages").get_by_role("listitem")
    phone.tolerate("net::ERR_", "WebSocket connection", "status of 401")
    phone.page.context.set_offline(True)
    phone.say("From the train")
    phone.composer.fill("Half a thought")
    expect(unsent).to_have_count(1)
    set_password(new_visitor(), "plum trombone 7")
    phone.page.context.set_offline(False)
    expect(phone.button("Sign in")).to_be_visible()

    phone.open_thread(cto, "borrower").say("Borrowed")
    expect(phone.turn("Borrowed")).to_contain_text("Understood.")
    expect(phone.page.locator("body")).not_to_contain_text("From the train")
    phone.page.goto("about:blank")  # or a request that finds the cookies gone would lead elsewhere
    phone.page.context.clear_cookies()
    phone.page.goto(f"{embedded.url}/cto?project={cto.project_id}")
    phone.page.get_by_label("Username").fill("traveller")
    phone.page.get_by_label("Password").fill("plum trombone 7")
    phone.button("Sign in").click()
    expect(phone.turn("From the train")).to_contain_text("Understood.")
    expect(phone.composer).to_have_value("Half a thought")
    said = [(event["author"], event["text"]) for event in cto.events("user_message")[1:]]
    assert said == [("borrower", "Borrowed"), ("traveller", "From the train")]
