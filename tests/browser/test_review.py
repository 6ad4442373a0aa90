"""Reading a diff and commenting on it, and the digest after an absence."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import AXE, Audit
from tests.support.repos import commit_files
from tests.support.waiting import until
from tests.support.work import Worker, finds, runs

MARKUP = "<img src=x onerror=alert(1)>"
CENTS = "Prices are integer cents, never floats."
PRICES = "".join(f"PRICE_{number} = {number}\n" for number in range(1, 61))


@pytest.fixture
def worker(cto):
    """It has no task, so only the test commits for it."""
    commit_files(cto.root, {"shop/prices.py": PRICES})
    return Worker.spawn(cto, None, title="Discount")


def line(visitor, text):
    return visitor.work.locator(".line", has_text=text)


def expect_accessible(visitor, ready):
    if AXE.exists():
        (audit := Audit(visitor))("page", ready)
        assert not audit.found


def test_comments_outlast_a_reload_and_a_commit_and_reach_the_worker_as_one_message(new_visitor, cto, worker, model):
    commit_files(worker.folder, {"shop/prices.py": PRICES.replace("= 30\n", "= 0.3\n"), "notes": "Safe\u202e\n"})
    visitor = new_visitor().open(cto, view="work", chat=worker.session_id, tab="changes")
    page = visitor.page
    expect(line(visitor, "= 0.3").locator(".is-number").first).to_be_visible()
    expect(line(visitor, "Safe")).to_have_text("+Safe\\u{202e}")
    line(visitor, "PRICE_30 = 30").locator(".numbers").click()
    page.keyboard.type("Keep this.")
    for key in ("Escape", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("And the next?")
    page.get_by_role("radio", name="Side by side").check()
    expect(page.locator(".line-pair", has_text="= 0.3").locator(".line")).to_have_text(
        ["-PRICE_30 = 30", "+PRICE_30 = 0.3"]
    )
    visitor.button("26 unchanged lines").first.click()
    expect(line(visitor, "PRICE_1 = 1")).to_have_count(2)

    page.get_by_label("Comment on line 31").press("End")
    commit_files(worker.folder, {"shop/prices.py": "# Moved down\n" + PRICES.replace("= 30\n", "= 0.3\n")})
    expect(page.locator(".file", has_text="prices.py")).to_contain_text("Updated")
    page.keyboard.type(" Typed on.")
    page.reload()
    expect(page.get_by_label("Comment on line 31")).to_have_value("And the next? Typed on.")
    expect(page.get_by_label("Comment on old line 30")).to_have_value("Keep this.")
    expect(page.locator(".comment", has_text="Of an earlier version")).to_contain_text("PRICE_31 = 31")
    visitor.button("Review, 2 not sent").click()
    page.get_by_label("About the whole change").fill("Nearly there.")
    visitor.lose_reply("work.review")
    visitor.button("Send review").click()
    expect(page.get_by_role("dialog")).to_contain_text("can’t be reached")
    visitor.button("Send review").click()
    expect(visitor.work).to_contain_text("Sent 2 comments")
    expect(page.locator(".comment")).to_have_count(0)
    (message,) = {each["text"] for each in worker.events("user_message")}
    assert re.search(r"Nearly there.*> PRICE_30 = 30\s+Keep this.*> PRICE_31 = 31\s+And the next", message, re.DOTALL)
    assert len({each["steerId"] for each in worker.events("user_message")}) == 1

    commit_files(worker.folder, {"notes": "Plain\n"})
    page.get_by_role("radio", name="Since my review").check()
    expect(page.locator(".file .path")).to_have_text(["notes"])


def test_a_phone_shows_findings_on_their_lines_and_takes_a_comment_by_touch(new_visitor, cto, model):
    cto.call("cto.saveMemory", {"fact": CENTS})
    finding = finds("prices.py", 900, f"A float. {MARKUP}", decision=CENTS)
    model.on_review("prices.py", finding, finding)
    model.on("] Add prices", runs("seq -f 'p = %g.5' 1000 > prices.py && git add -A && git commit -qm Prices"))
    worker = Worker.spawn(cto, "Add prices", checks=[{"kind": "command", "command": "true"}])
    until(lambda: (worker.work["delegation"]["review"] or {}).get("findings"), "the reviewer has read it", 90)
    visitor = new_visitor("phone").open(cto, view="work", chat=worker.session_id, tab="changes")
    visitor.group("Reviewer").get_by_role("button", name="prices.py, line 900").tap()
    note = visitor.page.get_by_role("note")
    expect(note).to_be_in_viewport()
    expect(note).to_contain_text(re.compile(f"Serious.*{re.escape(MARKUP)}.*{CENTS}"))
    expect(visitor.page.locator(".line:has(+ .finding)")).to_have_text("+p = 900.5")
    assert visitor.page.locator(".line").count() < 400
    line(visitor, "p = 900.5").tap()
    expect(visitor.page.get_by_label("Comment on line 900 of prices.py")).to_be_focused()
    visitor.expect_fit()
    expect_accessible(visitor, note)


def test_a_viewer_follows_the_tree_and_only_files_near_the_screen_are_fetched(new_visitor, cto, worker):
    commit_files(worker.folder, {f"many/file_{number:02}.py": PRICES for number in range(40)})
    cto.add_user("diff-viewer", "viewer")
    visitor = new_visitor()
    fetched = []
    visitor.page.on(
        "request", lambda sent: "readChanges" in sent.url and fetched.extend(sent.post_data_json["args"]["paths"])
    )
    visitor.open(cto, "diff-viewer", view="work", chat=worker.session_id, tab="changes").button("Files").click()
    visitor.page.get_by_role("navigation", name="Changed files").get_by_role("button", name="file_30.py").click()
    first = visitor.page.locator(".file", has_text="file_30.py").locator(".line").first
    expect(first).to_be_in_viewport()
    first.locator(".numbers").click()
    expect(visitor.page.locator(".comment").or_(visitor.button("Review"))).to_have_count(0)
    assert len(fetched) == len(set(fetched)) < 10


def test_the_thread_opens_with_a_digest_after_an_absence(new_visitor, cto):
    cto.call("cto.noteVisit")
    cto.call("cto.saveMemory", {"fact": f"{CENTS} {MARKUP}"})
    with closing(sqlite3.connect(cto.product.home / "ade.sqlite3", timeout=30)) as database, database:
        database.execute(
            "UPDATE cto_visit SET seen_at = datetime('now', '-2 days') WHERE project_id = ?",
            [cto.project_id.replace("-", "")],
        )
    visitor = new_visitor().open_thread(cto)
    digest = visitor.group("While you were away")
    expect(digest).to_be_in_viewport()
    visitor.page.reload()
    expect_accessible(visitor, digest)
    digest.get_by_role("link", name=MARKUP).click()
    expect(visitor.section("Memory")).to_contain_text(CENTS)
    visitor.page.keyboard.press("Escape")
    digest.get_by_role("button", name="Dismiss").click()
    expect(digest).to_be_hidden()
    assert cto.call("cto.noteVisit")["digest"] is None
