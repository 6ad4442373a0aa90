import shutil
from datetime import UTC, datetime

import pytest
import time_machine

from adeproj.chat.context.budget import Budget
from adeproj.chat.running import assembly, lifecycle
from adeproj.chat.turns import queue
from adeproj.core.text import estimate_tokens
from adeproj.projects.services import update_project
from cto import seats
from cto.context import assembler, layers
from cto.context.occasion import Occasion
from cto.identity.personalities import PRESETS
from cto.identity.services import identity_of, update_identity
from cto.memory.facts import services as facts
from cto.memory.facts.snapshot import snapshot
from cto.scanning.scan import run_project_scan
from tests.support.repos import git


@pytest.fixture
def assemble(project):
    def assemble(window=128_000):
        seat = seats.seat_of(project.id)
        return assembler.assemble(seat, identity_of(seat), Budget(window), Occasion())

    return assemble


@pytest.fixture
def compact(thread, owner):
    def compact():
        queue.request_compaction(thread.id, owner)
        lease = lifecycle.claim(thread.id)
        assembly.compact(lease, "manual")
        lifecycle.finish(lease, lifecycle.Outcome(status="completed"))

    return compact


def contents(assembled):
    return {section.id: section.content for section in assembled.sections + assembled.records}


def test_every_source_reaches_the_prompt(project, assemble, converse, compact):
    patch = {"name": "Compass", "personality": "custom", "customPersonality": "Speak like a lighthouse keeper."}
    patch |= {"constraints": ["No new services"], "persona": "Once a mechanic.", "systemPromptExtension": "Use metres."}
    update_identity(project.id, patch | {"communicationStyle": {"verbosity": "concise"}}, None)
    facts.update_memory(project.id, "We sell to shops.\n## Facts\n- Bells are free", None, seats.BY_SERVER)
    run_project_scan(project.id)
    converse("We decided on SQLite.", "A sound choice.")
    compact()
    expected = {
        "doctrine": ["Compass", "shop", layers.PUSH_BACK_RULE],
        "personality": ["lighthouse", "No new services", "Once a mechanic.", "Use metres.", "Keep answers short."],
        "continuity": ["compacted"],
        "memory": ["saveMemory", "searchMemory", "readMemory"],
        "knowledge": [project.root, "anthropic/"],
        "capabilities": ["waits for a person's yes"],
        "scan": ["bicycle parts", "Branch: main"],
        "facts": ["We sell to shops.", "- Bells are free"],
        "threadState": ["owner: We decided on SQLite."],
        "journal": ["We decided on SQLite. → A sound choice. [owner]"],
    }
    assembled = assemble()
    assert list(contents(assembled)) == list(expected)
    assert len(assembled.sections) == 6
    for section, phrases in expected.items():
        assert contents(assembled)[section] in assembled.prompt
        assert not [phrase for phrase in phrases if phrase not in contents(assembled)[section]]


def test_only_the_custom_personality_reads_the_custom_text(project, assemble):
    for key, preset in PRESETS.items():
        update_identity(project.id, {"personality": key, "customPersonality": "Rhyme."}, None)
        assert contents(assemble())["personality"].startswith("Rhyme." if key == "custom" else preset.overlay)
    assert len(PRESETS) == 6


def test_a_missing_source_is_an_error(project, assemble, monkeypatch):
    monkeypatch.setattr(layers, "CONTINUITY", "")
    with pytest.raises(assembler.MissingSource, match="continuity"):
        assemble()
    shutil.rmtree(project.root)
    with pytest.raises(assembler.MissingSource, match="folder"):
        assemble()


def test_with_every_source_full_an_8k_window_keeps_half_for_the_chat(project, assemble, converse, compact):
    update_identity(project.id, {"persona": "自転車" * 2500}, None)
    lines = "".join(f"- 規則 {number} {'部品' * 10}\n" for number in range(300))
    facts.update_memory(project.id, f"{'メモ' * 5000}\n## Facts\n{lines}", None, seats.BY_SERVER)
    for number in range(40):
        converse(f"We must check {number} {'車輪' * 100}", "はい" * 200)
    compact()
    assembled = assemble(8192)
    assert estimate_tokens(assembled.prompt) < 4096
    shown = contents(assembled)["facts"].count("- 規則")
    assert f"({300 - shown} older facts are left out" in assembled.prompt
    assert "規則 299 " in assembled.prompt


def test_case_3_the_journal_keeps_the_projects_days(project, assemble, converse, compact):
    update_project(project, time_zone="Pacific/Auckland")
    with time_machine.travel(datetime(2027, 1, 13, 10, 0, tzinfo=UTC)):
        converse("Two days ago")
    with time_machine.travel(datetime(2027, 1, 14, 10, 30, tzinfo=UTC)):
        converse("Late last night")
    with time_machine.travel(datetime(2027, 1, 14, 19, 30, tzinfo=UTC)):
        converse("This morning", "Good morning.")
        compact()
        memory, journal = snapshot(seats.seat_of(project.id)), contents(assemble())["journal"]
    assert memory.daily_log == "# 2027-01-15\n\n08:30 — This morning → Good morning.\n"
    assert [line.partition(" →")[0] for line in journal.splitlines()] == [
        "Yesterday (2027-01-14) 23:30 — Late last night",
        "Today (2027-01-15) 08:30 — This morning",
    ]


def test_a_repository_without_commits_can_be_scanned(project):
    git(project.root, "checkout", "-q", "--orphan", "fresh")
    assert "No commits yet." in run_project_scan(project.id).render()


def test_on_an_8k_window_constraints_come_before_the_personality(project, assemble):
    constraints = [f"Rule {number}: {'never on a Friday ' * 8}." for number in range(20)]
    long = {"personality": "custom", "customPersonality": "Rhyme. " * 1000}
    update_identity(project.id, long | {"constraints": constraints}, None)
    shown = contents(assemble(8192))["personality"]
    assert all(text in shown for text in ("Rhyme.", assembler.STYLE_CUT, *constraints))
    update_identity(project.id, {"constraints": constraints * 5}, None)
    assert contents(assemble(8192))["personality"].endswith(assembler.RULES_CUT)


def test_one_long_fact_does_not_hide_the_others(project, assemble):
    facts.update_memory(project.id, f"## Facts\n- Bells are free\n- {'長' * 2000}", None, seats.BY_SERVER)
    assert all(text in contents(assemble(8192))["facts"] for text in ("- Bells are free", "- 長長", "is cut short"))


def test_notes_take_the_room_that_facts_leave_and_say_when_they_are_cut(project, assemble):
    notes = "We sell to shops. " * 300 + "The end."
    facts.update_memory(project.id, f"{notes}\n## Facts\n- Bells are free", None, seats.BY_SERVER)
    assert contents(assemble())["facts"] == f"{notes}\n- Bells are free"
    assert contents(assemble(8192))["facts"].endswith("readMemory has the rest.)\n- Bells are free")


def test_an_exchange_is_dated_and_gives_way_to_a_later_fact(project, assemble, converse, compact):
    update_project(project, time_zone="UTC")
    with time_machine.travel(datetime(2027, 1, 13, 10, 0, tzinfo=UTC)):
        converse("When do we release?", "On Monday.")
        compact()
    with time_machine.travel(datetime(2027, 1, 14, 9, 0, tzinfo=UTC)):
        facts.save_fact(project.id, "Releases are on Thursday", seats.BY_SERVER)
    state = contents(assemble())["threadState"]
    assert "last changed on 2027-01-14 at 09:00, and overrules anything older" in state
    assert "- 2027-01-13 10:00 owner: When do we release? → On Monday." in state
