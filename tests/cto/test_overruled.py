"""Marks on the lines of the thread state and the journal that a correction has overruled."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adeproj.chat.models import Session, Turn
from cto import seats
from cto.memory import journal
from cto.memory.compaction import summary
from cto.memory.compaction.flush import flush
from cto.memory.decisions.wording import difference
from cto.memory.facts import services as facts
from cto.mirror.sync import folder_of, fresh_seat
from cto.models import ArchivedLine, Fact, JournalEntry
from tests.support.memory import copy_of_memory

TUESDAYS, THURSDAYS, FRIDAYS = (f"We deploy on {day}." for day in ("Tuesdays", "Thursdays", "Fridays"))
SAID = "We always deploy on Tuesdays. We must hold the standup on Tuesdays."


def mark(now):
    return f"[Overruled. Now: “{now}”]"


def marked_in(call):
    memory = call("cto.getMemory")
    return [line for line in f"{memory['threadState']}\n{memory['dailyLog']}".splitlines() if "[Overruled" in line]


def save_from_last_turn(project, owner, text):
    return facts.save_fact(project.id, text, seats.Source(Fact.Via.MODEL, owner, Turn.objects.last()))[0].pk


@pytest.fixture
def fact_id(project, owner, thread, converse):
    converse(SAID)
    flush(project.id, thread, "a test", routine=True)
    return save_from_last_turn(project, owner, TUESDAYS)


@pytest.mark.parametrize(
    ("old", "new", "line", "is_stated"),
    [
        (TUESDAYS, THURSDAYS, "When do we deploy? → On Tuesday.", True),
        (TUESDAYS, THURSDAYS, "Standups are on Tuesdays. We deploy daily.", False),
        (TUESDAYS, THURSDAYS, "Move deploys from Tuesdays to Thursdays", False),
        (TUESDAYS, "We deploy on Thursdays instead of Tuesdays.", TUESDAYS, True),
        (TUESDAYS, "Deploys happen every Tuesday.", TUESDAYS, False),
        (TUESDAYS, "We ship on Tuesdays.", TUESDAYS, False),
        (TUESDAYS, "We deploy on Tuesdays, never at night.", TUESDAYS, False),
        (TUESDAYS, "We no longer deploy on Tuesdays.", TUESDAYS, True),
        (TUESDAYS, "We no longer deploy on Tuesdays.", "Don't deploy on Tuesdays", False),
        ("We deploy on Tuesdyas.", TUESDAYS, "We deploy on Tuesdyas.", False),
        ("We use Postgres.", "We use PostgreSQL.", "We use Postgres.", False),
        ("We allow MongoDB.", "We forbid MongoDB.", "We allow MongoDB.", True),
        ("Use tabs in Python.", "Use spaces in Python.", "Python gets tabs", True),
        ("The API has port 8080.", "The API has port 8081.", "the API listens on port 8080", True),
        ("Wir liefern im März.", "Wir liefern im April.", "Wir liefern im MÄRZ", True),
    ],
)
def test_which_lines_state_the_old_wording(old, new, line, is_stated):
    assert difference(old, new).is_stated_in(line) == is_stated


def test_a_correction_marks_every_section_the_journal_the_prompt_the_files_and_search(call, project, thread, fact_id):
    summary.adopt_summary(seats.seat_of(project.id), [], "The team deploys on Tuesdays.\nBells are still open.")

    Session.objects.update(context_from=100)
    call("cto.correctFact", factId=fact_id, text=THURSDAYS)

    decision, exchange, summarized, logged = marked_in(call)
    assert decision.startswith(f"- {mark(THURSDAYS)} 20")
    assert decision.endswith("We always deploy on Tuesdays.")
    assert summarized == f"{mark(THURSDAYS)} The team deploys on Tuesdays."
    prompt = str(call("cto.previewSystemPrompt"))
    assert all(line in prompt for line in (decision, exchange, summarized, logged))
    assert decision in (folder_of(project) / "thread-state.md").read_text()
    assert logged in next((folder_of(project) / "daily").iterdir()).read_text()
    rows = call("cto.searchMemory", query="Tuesdays", kinds=["threadState", "journal"])["rows"]
    assert {(row["kind"], "deploy" in row["text"], row["supersededBy"]) for row in rows} == {
        ("threadState", True, THURSDAYS),
        ("threadState", False, None),
        ("journal", True, THURSDAYS),
    }


def test_marks_follow_further_corrections_and_undo(call, fact_id):
    first = call("cto.correctFact", factId=fact_id, text=THURSDAYS)["revision"]
    call("cto.saveMemory", fact=FRIDAYS, replaces="Thursdays")
    assert [mark(FRIDAYS) in line for line in marked_in(call)] == [True] * 3
    call("cto.undoMemoryChange", revision=first + 1)
    assert [mark(THURSDAYS) in line for line in marked_in(call)] == [True] * 3
    call("cto.undoMemoryChange", revision=first)
    assert marked_in(call) == []


def test_a_replacement_by_a_saved_fact_marks_until_it_is_undone(call, fact_id):
    call("cto.saveMemory", fact=THURSDAYS)
    revision = call("cto.correctFact", factId=fact_id, text=THURSDAYS)["revision"]
    assert len(marked_in(call)) == 3
    call("cto.undoMemoryChange", revision=revision)
    assert marked_in(call) == []


def test_a_later_flush_marks_what_was_said_before_and_not_after(call, project, thread, converse):
    converse("We always deploy on Tuesdays.")
    call("cto.correctFact", factId=call("cto.saveMemory", fact=TUESDAYS)["id"], text=THURSDAYS)
    converse("We must deploy on Tuesdays after all.")
    for _ in range(2):
        flush(project.id, thread, "a test", routine=True)
    assert ["always" in line for line in marked_in(call)] == [True] * 3
    assert call("cto.getMemory")["threadState"].count("We always deploy") == 2


def test_the_turn_of_a_fact_needs_fewer_words_also_after_an_import(call, project, owner, thread, converse):
    converse("Lunch is on Tuesdays")
    converse("Let's ship Tuesdays")
    flush(project.id, thread, "a test", routine=True)
    fact_id = save_from_last_turn(project, owner, "Production deploys are on Tuesdays.")
    call("cto.correctFact", factId=fact_id, text="Production deploys are on Thursdays.")
    assert ["ship" in line for line in marked_in(call)] == [True] * 3

    there = copy_of_memory(project, owner)
    assert marked_in(there) == marked_in(call)
    entries = there("cto.getDecisionTimeline", topic="deploys")["entries"]
    assert [each["state"] for each in entries] == ["overruled", "holds"]
    there("cto.saveMemory", fact=FRIDAYS, replaces="Thursdays")
    assert [mark(FRIDAYS) in line for line in marked_in(there)] == [True] * 3
    there("cto.forget", text="ship Tuesdays")
    assert [line.stated_in for line in ArchivedLine.objects.filter(fact__text=FRIDAYS)] == [[], []]


def test_hand_edits_correct_a_fact_and_never_store_a_mark(call, project, fact_id):
    def edit(name, old, new):
        path = folder_of(fresh_seat(project.id).project) / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    edit("MEMORY.md", "Tuesdays", "Thursdays")
    before = marked_in(call)
    day = seats.daily_file(journal.today(seats.seat_of(project.id)))
    edit("thread-state.md", f"{mark(THURSDAYS)} ", "")
    edit(day, "Understood.", "Understood well.")
    assert marked_in(call) == [*before[:2], before[2].replace("Understood.", "Understood well.")]
    assert "Overruled" not in seats.seat_of(project.id).thread_state + JournalEntry.objects.get().line
    assert ArchivedLine.objects.filter(text__contains="Overruled").count() == 0


@pytest.mark.parametrize(("words", "gone"), [("Thursdays", "Thursdays"), ("standup", "always deploy")])
def test_forgetting_takes_marks_and_marked_lines(call, project, fact_id, words, gone):
    call("cto.correctFact", factId=fact_id, text=THURSDAYS)
    call("cto.forget", text=words)
    assert marked_in(call) == []
    assert gone not in "".join(path.read_text() for path in folder_of(project).rglob("*.md"))


def test_a_turn_and_its_flush_take_no_more_queries_after_a_correction(call, project, thread, converse, fact_id):
    def count():
        with CaptureQueriesContext(connection) as queries:
            converse("Bells ring")
            flush(project.id, thread, "a test", routine=True)
        return len(queries)

    count()
    before = count()
    call("cto.correctFact", factId=fact_id, text=THURSDAYS)
    assert count() <= before


def test_the_timeline_needs_no_notes(call, fact_id):
    call("cto.saveMemory", fact="Bells are free.")
    call("cto.correctFact", factId=fact_id, text="We depoly on Thursdays.")
    call("cto.correctFact", factId=fact_id, text=THURSDAYS)
    entries = call("cto.getDecisionTimeline", topic="Tuesday")["entries"]
    assert [(each["state"], each["author"], bool(each["place"])) for each in entries] == [
        ("overruled", "owner", True),
        ("reworded", "owner", False),
        ("holds", "owner", False),
    ]
    assert len(call("cto.getDecisionTimeline")["entries"]) == 4


def test_a_message_that_states_an_overruled_fact_is_found_with_what_holds_now(call, converse, project):
    call("cto.saveMemory", fact="We deploy on Tuesdays.")
    converse("We deploy on Tuesdays. That is decided.")
    converse("Lunch is on Tuesdays.")
    call("cto.saveMemory", fact="We deploy on Thursdays.", replaces="We deploy on Tuesdays.")
    rows = call("cto.searchMemory", query="Tuesdays", kinds=["message"])["rows"]
    assert {row["text"][:9]: row["supersededBy"] for row in rows} == {
        "We deploy": "We deploy on Thursdays.",
        "Lunch is ": None,
    }
