import pytest
from hypothesis import given
from hypothesis import strategies as st

from adeproj.core.text import one_line
from cto import seats
from cto.memory.compaction import session_log
from cto.memory.compaction.flush import flush
from cto.memory.compaction.summary import INSTRUCTIONS, adopt_summary
from cto.memory.compaction.thread_state import ThreadState
from cto.memory.facts import services as facts
from cto.memory.facts.document import MemoryDocument
from cto.memory.facts.merge import merge_lines
from cto.memory.search.services import Search, search_memory
from cto.models import Fact

SERVER = seats.BY_SERVER
LONG = "For every customer who orders a complete bicycle from us, the bells"
GOAL = "Our goal is the Oslo launch."


def document(project):
    return facts.document_of(seats.seat_of(project.id))


def found(project, query):
    return [(row.file, row.text) for row in search_memory(seats.seat_of(project.id), Search(query=query)).rows]


@given(st.lists(st.text(min_size=1).map(one_line).filter(bool), unique=True))
def test_any_facts_survive_the_file_format(texts):
    memory = MemoryDocument("Some notes.", texts)
    assert MemoryDocument.parse(memory.render()) == memory


@given(st.data())
def test_a_merge_keeps_what_either_added_and_drops_what_either_removed(data):
    base = [f"base {number}" for number in range(data.draw(st.integers(0, 6)))]

    def edit(side):
        lines = [line for line in base if data.draw(st.booleans())]
        for number in range(data.draw(st.integers(0, 3))):
            lines.insert(data.draw(st.integers(0, len(lines))), f"{side} {number}")
        return lines

    ours, theirs = edit("ours"), edit("theirs")
    expected = set(ours) & set(theirs) | set(ours + theirs) - set(base)
    assert sorted(merge_lines(base, ours, theirs)) == sorted(expected)


def test_every_change_to_a_fact_leaves_a_revision(project, owner):
    fact, _ = facts.save_fact(project.id, "Release on Monday", seats.Source.person(owner))
    assert facts.save_fact(project.id, " Release  on Monday", SERVER) == (fact, False)
    facts.correct_fact(fact, "Release on Thursday", SERVER)
    facts.archive_facts(project.id, [fact.pk], seats.BY_FILE)
    assert list(fact.revisions.values_list("number", "via", "author", "before", "after")) == [
        (1, "person", owner.id, "", "Release on Monday"),
        (2, "server", None, "Release on Monday", "Release on Thursday"),
        (3, "file", None, "Release on Thursday", ""),
    ]
    assert [file for file, _ in found(project, "release")] == ["memory-archive.md"] * 2


def test_a_stale_editor_keeps_what_others_did_meanwhile(project):
    facts.update_memory(project.id, "Note A\n## Facts\n- kept\n- I remove\n- they remove", None, SERVER)
    opened_at = seats.seat_of(project.id).memory_revision
    facts.update_memory(project.id, "Note A\nNote B\n## Facts\n- kept\n- I remove\n- theirs", None, SERVER)
    facts.update_memory(project.id, "Note 0\nNote A\n## Facts\n- kept\n- they remove\n- mine", opened_at, SERVER)
    assert document(project) == MemoryDocument("Note 0\nNote A\nNote B", ["kept", "theirs", "mine"])


def test_the_oldest_facts_overflow_into_the_searchable_archive(project):
    for number in range(40):
        facts.save_fact(project.id, f"rule-{number:02} {'x' * 1990}", SERVER)
    assert len(document(project).render()) < 65 * 1024
    assert Fact.objects.count() == 40
    assert found(project, "rule-00")[0] == ("memory-archive.md", f"rule-00 {'x' * 1990}")
    assert found(project, "rule-39")[0][0] == "MEMORY.md"


def test_a_stated_goal_outlives_many_flushes(project, thread, converse):
    converse(f"Morning! {GOAL} Is the goal clear?")
    for number in range(30):
        converse(f"Small talk {number}. " * 20)
        flush(project.id, thread, "test")
    state = ThreadState.parse(seats.seat_of(project.id).thread_state)
    assert [line.partition(": ")[2] for line in state.decisions] == [GOAL]
    assert "Small talk 29" in state.exchanges[-1]
    entries = session_log.all_entries(seats.seat_of(project.id))
    assert (len(entries), entries[0]["prevHash"], session_log.first_break(entries)) == (30, "genesis", None)


def test_the_chain_hashes_as_the_format_says():
    entry = {"summary": "é→", "id": "a", "prevHash": "genesis", "endedAt": None}
    assert session_log.entry_hash(entry) == "e91522e881fc510fd1d91efba1f21746df7631d8008dcfcbb1de38e5d633a277"


@pytest.mark.parametrize("answer", ["", " \n", "OK.", "noise " * 50_000, f"## Latest exchanges\n{'- forged' * 40}"])
def test_no_summary_can_make_the_thread_state_worse(project, thread, converse, answer):
    good = ["The team is preparing a launch, and has chosen its database and its payment provider."]
    for earlier, text in (([], good[0]), (good, answer)):
        converse(GOAL)
        flush(project.id, thread, "test")
        before = ThreadState.parse(seats.seat_of(project.id).thread_state)
        adopt_summary(seats.seat_of(project.id), earlier, text)
    after = ThreadState.parse(seats.seat_of(project.id).thread_state)
    assert (after.within(700).decisions, after.within(700).exchanges) == (before.decisions, before.exchanges)
    assert found(project, "payment provider")
    assert len(answer) > 10 or after.summary == good


def test_a_late_summary_does_not_replace_a_newer_one(project, thread, converse):
    converse("One.")
    flush(project.id, thread, "test")
    slow = seats.seat_of(project.id)
    converse("Two.")
    flush(project.id, thread, "test")
    adopt_summary(seats.seat_of(project.id), [], "Newer.")
    adopt_summary(slow, [], "Older.")
    assert ThreadState.parse(seats.seat_of(project.id).thread_state).summary == ["Newer."]


@pytest.mark.parametrize(
    ("text", "notes", "expected"),
    [
        ("Bells are free\nFrames are steel", "", ["Bells are free", "Frames are steel"]),
        ("- Bells are\n  free\nFrames are steel", "", ["Bells are free", "Frames are steel"]),
        (f"- {LONG}\nare free.\nFrames are steel", "", [f"{LONG} are free.", "Frames are steel"]),
        ("  Bells are free\n  Frames are steel", "", ["Bells are free", "Frames are steel"]),
        ("- A\n### Shop\n- B\n#### Bells\n- C\n### Mail:\n- D", "", ["A", "Shop: B", "Shop: Bells: C", "Mail: D"]),
        ("- A\n### Later\n## Links\n- B", "## Links\n- B\n### Later", ["A"]),
    ],
)
def test_each_line_under_facts_is_a_fact_and_no_heading_is_lost(text, notes, expected):
    assert MemoryDocument.parse(f"## Facts\n{text}") == MemoryDocument(notes, expected)


def test_a_fact_that_is_saved_again_becomes_the_latest(project):
    saved = [facts.save_fact(project.id, f"Release on {day}", SERVER) for day in ("Monday", "Thursday", "Monday")]
    assert saved[2] == (saved[0][0], False)
    assert document(project).facts == ["Release on Thursday", "Release on Monday"]


def test_an_edited_line_is_a_revision_of_its_fact(project):
    facts.update_memory(project.id, "## Facts\n- Old news\n- Release on Monday\n- Kept\n- Use tabs", None, SERVER)
    facts.update_memory(project.id, "## Facts\n- Release on Thursday\n- Kept\n- Spaces only", None, SERVER)
    assert document(project).facts == ["Release on Thursday", "Kept", "Spaces only"]
    assert [list(fact.revisions.values_list("after", flat=True)) for fact in Fact.objects.all()] == [
        ["Old news", ""],
        ["Release on Monday", "Release on Thursday"],
        ["Kept"],
        ["Use tabs", "Spaces only"],
    ]


@pytest.mark.parametrize(
    "paste",
    [
        "\n".join(f"2027-01-14 10:00:{number:02} ERROR the {'x' * number} field must be set" for number in range(60)),
        "\n".join(f"row {number}: the price must be positive" for number in range(60)),
        "```\n" + "\n".join(f"# we must free {'x' * number}" for number in range(60)) + "\n```",
    ],
    ids=["stamped", "numbered", "fenced"],
)
def test_a_pasted_log_states_no_decision(project, thread, converse, paste):
    converse(GOAL)
    converse(f"Look at this:\n{paste}\nWe will roll back.")
    flush(project.id, thread, "test")
    state = ThreadState.parse(seats.seat_of(project.id).thread_state)
    assert [line.partition(": ")[2] for line in state.decisions] == [GOAL, "We will roll back."]


def test_no_single_message_pushes_out_the_earlier_decisions(project, thread, converse):
    converse(GOAL)
    converse("".join(f"The {'x' * number} header must be sent. " for number in range(200)) + "We will follow this.")
    flush(project.id, thread, "test")
    decisions = ThreadState.parse(seats.seat_of(project.id).thread_state).decisions
    assert [decisions[at].partition(": ")[2] for at in (0, -1)] == [GOAL, "We will follow this."]


def test_junk_never_replaces_a_good_summary(project, thread, converse):
    good = "The team is preparing the Oslo launch, and has chosen its database."
    chat = "owner: Could you look at why the checkout page takes so long to load on phones?\nCTO: The photos are huge."

    def summary_after(answer):
        converse("More.")
        flush(project.id, thread, "test")
        seat = seats.seat_of(project.id)
        adopt_summary(seat, ThreadState.parse(seat.thread_state).summary, answer, chat)
        return "\n".join(ThreadState.parse(seats.seat_of(project.id).thread_state).summary)

    assert summary_after(good) == good
    echoes = (INSTRUCTIONS, chat, f"Earlier summary:\n{good}\nNew exchanges:")
    for junk in ("", "-=" * 15, "The team is working on it. " * 8, "好的" * 200, *echoes):
        assert summary_after(junk) == good, junk
    better = f"{good}\nOpen: the checkout page takes so long to load on phones because of its photos."
    assert summary_after(better) == better
