"""What was recalled or found leads to where it came from."""

from playwright.sync_api import expect

from tests.support import embedding
from tests.support.repos import commit_files

RULE = "We round the walrus invoices half to even from now on."
QUESTION = "How are the walrus invoices rounded?"


def open_recalled(visitor):
    turn = visitor.turn(QUESTION)
    turn.get_by_text("from memory").click()
    return turn.locator(".recalled > li")


def test_commits_docs_and_other_chats_are_found_by_meaning_and_lead_to_their_sources(new_product, new_visitor):
    cto = new_product(ADE_EMBEDDING_MODEL=str(embedding.FOLDER)).start().new_project().open()
    record = "# Storage\n\nWe keep everything in Postgres, since Mongo gave us nothing.\n"
    commit_files(cto.root, {"docs/adr/1.md": record}, "Round the <b>walrus</b> invoices like the bank")
    cto.new_chat().say(RULE)
    embedding.caught_up(cto)
    cto.say(QUESTION)

    visitor = new_visitor().open_thread(cto)
    expect(visitor.open_memory("Facts")).to_contain_text("Search goes by words and by meaning")
    visitor.page.keyboard.press("Escape")
    row = visitor.search("which database do we use").first
    expect(row).to_contain_text("Postgres")
    row.click()
    expect(row).to_contain_text("From docs/adr/1.md")
    visitor.page.keyboard.press("Escape")
    recalled = open_recalled(visitor)
    commit = recalled.filter(has_text="like the bank")
    commit.locator("summary").click()
    expect(commit.locator(".whole-text")).to_contain_text("Round the <b>walrus</b> invoices like the bank")
    recalled.filter(has_text="Other chat").get_by_role("link").click()
    expect(visitor.work.locator(".spotlit")).to_contain_text(RULE)


def test_a_chats_own_past_links_to_the_earlier_message(cto, new_visitor, person):
    plain, personal = cto.new_chat(), person.new_chat()
    for chat in (plain, personal):
        chat.say(RULE)
        chat.call("chat.compact")
        chat.say(QUESTION)
    for visitor in (new_visitor().open(cto, view="work", chat=plain.session_id), person.visit(personal, "phone")):
        recalled = open_recalled(visitor)
        visitor.expect_fit()
        recalled.get_by_role("link").first.click()
        expect(visitor.page.locator(".spotlit")).to_contain_text(RULE)
