import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.waiting import until

LONG_AGO = "2021-03-04T10:00:00Z"


def test_the_palette_finds_filters_and_opens_each_kind_of_row(new_visitor, cto, embedded):
    other = embedded.new_project("aviary").open()
    other.say("The kestrel service owns billing")
    cto.call("cto.saveMemory", {"fact": "Kestrel listens on port 81."})
    cto.call("cto.saveMemory", {"fact": "Kestrel listens on port 82.", "replaces": "port 81"})
    text = f"We named it kestrel. {'Then we talked on. ' * 20}The very end."
    message = {"id": "m1", "author": "archivist", "conversation": "naming", "at": LONG_AGO, "text": text}
    cto.call("cto.importHistory", {"messages": [message]})
    visitor = new_visitor().open_thread(cto)
    page, palette = visitor.page, visitor.palette

    page.keyboard.press("Control+k")
    page.keyboard.type("kestr")
    rows = palette.get_by_role("row")
    expect(rows.filter(has_text="billing").locator("mark")).to_have_text("kestrel")
    expect(rows.filter(has_text="port 81")).to_contain_text(re.compile("Now: Kestrel listens on port 82.*Superseded"))
    page.keyboard.press("ArrowDown")
    expect(rows.nth(1)).to_have_attribute("aria-selected", "true")

    palette.get_by_label("Author").fill("archivist")
    expect(rows).to_have_text([re.compile("Imported.*archivist.*2021.*shop")])
    expect(rows).not_to_contain_text("The very end.")
    palette.get_by_role("combobox", name="Search").press("Enter")
    expect(rows).to_contain_text(re.compile("The very end.*“naming”"))
    palette.get_by_label("Date").select_option("Past year")
    expect(palette).to_contain_text("Nothing matches “kestr”")
    visitor.button("Clear filters").click()

    palette.get_by_label("Kind").select_option("Facts")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(visitor.section("Memory").locator(".fact:focus")).to_contain_text("port 82")

    page.keyboard.press("Control+k")
    palette.get_by_label("Kind").select_option("Messages")
    visitor.search("kestrel billing")
    page.keyboard.press("Enter")
    expect(page).to_have_title(re.compile("aviary · adeproj$"))
    expect(page.locator(".spotlit")).to_contain_text("The kestrel service owns billing")


def test_a_late_reply_is_ignored_and_a_failed_search_can_be_retried(new_visitor, cto):
    for fact in ("Ospreys are slow.", "Merlins are quick."):
        cto.call("cto.saveMemory", {"fact": fact})
    visitor = new_visitor("phone").open_thread(cto)
    page, held = visitor.page, []
    page.route(
        "**/search.query",
        lambda route: held.append(route) if "ospreys" in route.request.post_data else route.fallback(),
    )
    visitor.search("ospreys")
    until(lambda: page.title() and held, "the first search is sent")
    rows = visitor.search("merlins")
    expect(rows).to_contain_text(["Merlins"])
    with page.expect_request_finished(lambda request: request == held[0].request):
        held[0].continue_()
    visitor.expect_fit()
    expect(rows).to_have_text([re.compile("Merlins")])

    visitor.tolerate("ERR_FAILED")
    page.route("**/search.query", lambda route: route.abort(), times=1)
    visitor.search("slow")
    expect(visitor.palette).to_contain_text("The search didn’t work")
    visitor.button("Try again").click()
    expect(rows).to_have_text([re.compile("Ospreys")])


def test_a_message_far_back_opens_at_an_address_that_survives_a_reload(new_visitor, cto, model):
    cto.say("The wombat queue is retired")
    # A page holds 256 KiB, so each of these takes one.
    for number in range(3):
        model.on(f"Bulk {number}", Reply("Done.\n\n" * 30, thinking="words " * 30_000))
        cto.say(f"Bulk {number}")
    cto.say("The newest")
    visitor = new_visitor().open_thread(cto)
    page = visitor.page
    message = visitor.thread.locator(".from-person", has_text="wombat")

    visitor.search("wombat")
    page.keyboard.press("Enter")
    expect(message).to_have_class(re.compile("spotlit"))
    expect(message).to_be_in_viewport()

    def stop_short(route):
        """As in a thread with more events than an excerpt begins with."""
        request = route.request.post_data_json
        if not shortened and request["args"]["beforeOffset"] > last + 100:
            shortened.append(route)
            request["args"]["beforeOffset"] = last - 1
        route.continue_(post_data=request)

    last = next(each["sequence"] for each in cto.envelopes() if each["event"].get("text") == "The newest")
    shortened = []
    page.route("**/chat.getEventHistoryPage", stop_short)
    page.reload()
    expect(message).to_be_in_viewport()
    expect(page.get_by_text("Earlier in the thread")).to_be_visible()

    expect(visitor.thread).not_to_contain_text("The newest")
    visitor.thread.evaluate("element => element.scrollTo(0, element.scrollHeight)")
    expect(visitor.thread).to_contain_text("The newest")
    visitor.button("Jump to latest").click()
    expect(visitor.turn("The newest")).to_be_in_viewport()
    expect(page).to_have_url(re.compile(f"project={cto.project_id}$"))


def test_an_answer_shows_what_it_recalled_with_the_sources(new_visitor, cto):
    cto.say("The heron cluster runs in Lisbon")
    text = f"The egret router was bought secondhand {'.' * 240} The very end."
    cto.call("cto.importHistory", {"messages": [{"id": "m1", "at": LONG_AGO, "text": text}]})
    cto.call("chat.compact")
    for question in ("Why the egret router?", "Where is the heron cluster?"):
        cto.say(question)
    visitor = new_visitor().open_thread(cto)

    answer = visitor.turn("Why the egret")
    expect(answer.get_by_text("bought secondhand")).to_be_hidden()
    answer.get_by_text("from memory").click()
    answer.get_by_text("bought secondhand").click()
    expect(answer).to_contain_text(re.compile("The very end.*with the id m1"))

    answer = visitor.turn("Where is the heron")
    answer.get_by_text("from memory").click()
    answer.get_by_role("link", name="runs in Lisbon").first.click()
    expect(visitor.page.locator(".spotlit .bubble")).to_have_text("The heron cluster runs in Lisbon")


@pytest.mark.parametrize(("zone", "bird"), [("Pacific/Kiritimati", "plover"), ("Pacific/Pago_Pago", "dunlin")])
def test_dates_are_those_of_the_browser(new_visitor, cto, zone, bird):
    """These are 25 hours apart, so at least one is always on another day than the project."""
    midnight = datetime.combine(datetime.now(ZoneInfo(zone)), time.min, ZoneInfo(zone))
    minutes = {"before": -1, "first": 0, "last": 24 * 60 - 1}
    messages = [
        {"id": name, "text": f"The {name} {bird}", "at": (midnight + timedelta(minutes=count)).isoformat()}
        for name, count in minutes.items()
    ]
    cto.call("cto.importHistory", {"messages": messages})
    visitor = new_visitor(timezone_id=zone)
    visitor.page.clock.set_fixed_time(midnight + timedelta(hours=12))
    rows, palette = visitor.open_thread(cto).search(bird), visitor.palette
    expect(rows).to_have_count(3)
    palette.get_by_label("Date").select_option("Today")
    expect(rows).to_contain_text(["last", "first"])
    expect(rows).to_have_count(2)
    palette.get_by_label("Date").select_option("Between…")
    palette.get_by_label("Until").fill(str(midnight.date() - timedelta(days=1)))
    expect(rows).to_have_text([re.compile("before")])


def test_the_cto_is_an_author_and_lists_show_no_markdown(new_visitor, cto, model):
    cto.call("cto.updateIdentity", {"patch": {"name": "Compass"}})
    model.on("Which avocet", Reply("## The avocet\n\n- It is **small**, see [the guide](https://example.com)."))
    cto.say("Which avocet?")
    cto.call("cto.saveMemory", {"fact": "**Always** run `make *all*` on *.py in src/**/a/**, _never_ on 2*3*4."})
    visitor = new_visitor().open_thread(cto)
    rows = visitor.search("avocet")
    for name in ("compass", "CTO"):
        with visitor.page.expect_response(lambda reply, name=name: f'"{name}"' in (reply.request.post_data or "")):
            visitor.palette.get_by_label("Author").fill(name)
        expect(rows).to_have_text([re.compile(r"^The avocet It is small, see the guide\.AnswerCompass")])
    visitor.button("Close search").click()
    fact = visitor.open_memory("Facts").locator(".fact-text")
    expect(fact).to_have_text("Always run make *all* on *.py in src/**/a/**, never on 2*3*4.")
