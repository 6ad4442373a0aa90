import json
import os
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

from adeproj.projects.services import add_project
from cto import seats
from cto.identity.services import identity_of, set_step, update_identity
from cto.memory import journal
from cto.memory.archive import render_archive
from cto.memory.compaction import session_log
from cto.memory.compaction.flush import flush
from cto.memory.compaction.summary import adopt_summary
from cto.memory.compaction.thread_state import ThreadState
from cto.memory.facts import services as facts
from cto.mirror import sync
from tests.support.repos import git, make_repo

CLEAN = "# CTO Durable Memory\n\n## Facts\n\n- Bells are free\n- Frames ship in ten days\n"


@pytest.fixture
def folder(project):
    sync.fresh_seat(project.id)
    return sync.folder_of(project)


def remembered(project):
    return facts.document_of(sync.fresh_seat(project.id)).facts


def unstamped(folder):
    return re.sub("<!-- revision .* -->", "", (folder / "MEMORY.md").read_text())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_folder_is_private_and_out_of_git_status(project, folder):
    names = {".gitignore", "identity.yaml", "MEMORY.md", "memory-archive.md", "thread-state.md", "sessions.jsonl"}
    assert {path.name for path in folder.iterdir()} == names | {"CURRENT.md"}
    assert git(project.root, "status", "--porcelain") == ""
    assert not [path for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("- ", "* ").rstrip(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("ship in", "ship\n  in").replace("free\n", "free  \n\n\n"),
        "## facts\n1. Bells are free\n2. Frames ship in ten days",
    ],
)
def test_memory_as_people_save_it_means_the_same(project, folder, text):
    (folder / "MEMORY.md").write_bytes(text.encode())
    assert remembered(project) == ["Bells are free", "Frames ship in ten days"]
    assert unstamped(folder) == CLEAN


def test_an_edit_by_hand_is_merged_with_one_in_the_database(project, folder):
    (folder / "MEMORY.md").write_text(CLEAN)
    sync.fresh_seat(project.id)
    edit(folder / "MEMORY.md", "Bells are free", "Bells cost a euro")
    facts.save_fact(project.id, "Saddles are brown", seats.BY_SERVER)
    assert remembered(project) == ["Bells cost a euro", "Frames ship in ten days", "Saddles are brown"]
    assert "- Bells are free" in render_archive(seats.seat_of(project.id))


def test_missing_and_emptied_files_are_written_again(project, folder):
    (folder / "MEMORY.md").write_text(CLEAN)
    sync.fresh_seat(project.id)
    blanks = [partial((folder / "MEMORY.md").write_text, text) for text in ("", "\n", " \t\r\n\n", "\0" * 64)]
    for damage in (*blanks, lambda: shutil.rmtree(folder.parent)):
        damage()
        sync.fresh_seat(project.id)
        assert unstamped(folder) == CLEAN
    assert git(project.root, "status", "--porcelain") == ""


def test_identity_edits_merge_by_key_and_keep_unknown_keys(project, folder):
    edit(folder / "identity.yaml", "name: CTO", "name: Compass\nmascot: 2020-02-02")
    update_identity(project.id, {"personality": "casual"}, None)
    identity = identity_of(sync.fresh_seat(project.id))
    assert (identity.name, identity.personality, identity.version) == ("Compass", "casual", 3)
    assert "mascot: '2020-02-02'" in (folder / "identity.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("identity.yaml", b"name: Compass\n\tpersonality: casual", "line 2"),
        ("identity.yaml", b"name: Compass\npersonality: grumpy", "line 2: personality: Input should be"),
        ("identity.yaml", b"memoryPolicy:\n  autoCompact: true\n  compactionThreshold: 7", "line 3: memoryPolicy"),
        ("identity.yaml", b"name: Compass\nmodelPreferences: {provider: nope}", "line 2: There is no provider"),
        ("identity.yaml", b"- a list", "key: value"),
        ("identity.yaml", b"a: &a [1]\nb: *a", "aliases"),
        ("MEMORY.md", "## Facts\n- Köln\n- Düsseldorf\n".encode() + b"- caf\xe9 noir", "a mix of encodings"),
        ("MEMORY.md", b"## Facts\n- " + b"x" * 2001, "the limit is 2000"),
        (
            "sessions.jsonl",
            b'\n{"sessionId": "s", "createdAt": "t", "summary": "", "prevHash": "0"}',
            "line 2: the hash",
        ),
    ],
)
def test_a_broken_file_is_reported_and_left_alone(project, folder, name, content, problem):
    (folder / name).write_bytes(content)
    facts.save_fact(project.id, "Bells are free", seats.BY_SERVER)
    seat = sync.fresh_seat(project.id)
    (reported,) = seats.mirror_problems(seat)
    assert name in reported
    assert problem in reported
    assert (folder / name).read_bytes() == content
    assert (identity_of(seat).name, remembered(project)) == ("CTO", ["Bells are free"])

    (folder / name).unlink()
    assert seats.mirror_problems(sync.fresh_seat(project.id)) == []


def test_links_in_the_repository_are_not_followed(project, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    (elsewhere / "cto").mkdir(parents=True)
    (elsewhere / "cto/MEMORY.md").write_text(CLEAN)
    Path(project.root, ".ade").symlink_to(elsewhere)
    assert remembered(project) == []
    assert [path.name for path in (elsewhere / "cto").iterdir()] == ["MEMORY.md"]
    assert "symbolic link" in seats.mirror_problems(seats.seat_of(project.id))[0]


def test_journal_and_thread_state_take_edits_and_archive_what_is_removed(project, thread, folder, converse):
    converse("First")
    converse("Second")
    flush(project.id, thread, "test")
    seat = sync.fresh_seat(project.id)
    (day,) = (folder / "daily").iterdir()
    edit(day, "First", "Rewritten")
    edit(folder / "thread-state.md", "## Latest", "Mind the holidays.\n\n## Latest")
    converse("Third")
    flush(project.id, thread, "test")
    seat = sync.fresh_seat(project.id)
    assert [line.split()[2] for line in day.read_text().splitlines()[2:]] == ["Second", "Third", "Rewritten"]
    assert "First" in render_archive(seat)
    assert seat.thread_state.startswith("Mind the holidays.")
    assert "Third" in seat.thread_state


@pytest.mark.parametrize(
    ("save", "left"),
    [("edited", ["First", "Second", "own"]), ("put back", ["First", "Second"]), ("shortened", ["First"])],
)
def test_an_older_copy_of_the_journal_removes_no_newer_line(project, folder, converse, save, left):
    converse("First")
    sync.fresh_seat(project.id)
    (day,) = (folder / "daily").iterdir()
    held = day.read_text()
    converse("Second")
    sync.fresh_seat(project.id)
    day.write_text(held + ("A person's own note\n" if save == "edited" else ""))
    if save == "put back":
        os.utime(day, (0, 0))
    seat = sync.fresh_seat(project.id)
    assert [line.split()[2] for line in day.read_text().splitlines()[2:]] == left
    assert ("Second" in render_archive(seat)) == (save == "shortened")


def test_rewording_the_journals_last_line_replaces_it(project, folder, converse):
    converse("First")
    converse("We meet on Munday")
    sync.fresh_seat(project.id)
    (day,) = (folder / "daily").iterdir()
    edit(day, "Munday", "Monday")
    sync.fresh_seat(project.id)
    assert [word in day.read_text() for word in ("First", "Munday", "Monday")] == [True, False, True]


def test_a_folder_carries_everything_to_another_project(project, owner, thread, folder, converse, tmp_path):
    update_identity(project.id, {"name": "Compass"}, None)
    facts.update_memory(project.id, CLEAN, None, seats.BY_SERVER)
    converse("We decided on SQLite.")
    flush(project.id, thread, "test")
    old = sync.fresh_seat(project.id)
    other = add_project(make_repo(tmp_path / "clone"), owner)
    shutil.copytree(folder, sync.folder_of(other))
    new = sync.fresh_seat(other.id)
    assert (identity_of(new).name, facts.document_of(new), new.thread_state) == (
        "Compass",
        facts.document_of(old),
        old.thread_state,
    )
    assert journal.render_day(new, journal.today(new)) == journal.render_day(old, journal.today(old))
    logged = [json.loads(line) for line in (folder / "sessions.jsonl").read_text().splitlines()]
    assert session_log.all_entries(new) == logged != []


def test_a_buffer_that_an_editor_held_removes_nothing_newer_however_often_it_is_saved(project, folder):
    file = folder / "MEMORY.md"
    file.write_text(CLEAN)
    sync.fresh_seat(project.id)
    buffer = file.read_text().replace("- Bells are free\n", "")
    facts.save_fact(project.id, "Saddles are brown", seats.BY_SERVER)
    assert "Saddles are brown" in remembered(project)
    for mine in ("Tyres are black", "Tyres are white"):
        file.write_text(f"{buffer}- {mine}\n")
        assert remembered(project) == ["Frames ship in ten days", "Saddles are brown", mine]

    edit(file, "- Saddles are brown\n", "")
    assert remembered(project) == ["Frames ship in ten days", "Tyres are white"]
    file.write_text("<!-- revision 1 of another -->\n## Facts\n- Imported")
    assert remembered(project) == ["Frames ship in ten days", "Tyres are white", "Imported"]


@pytest.mark.parametrize("stale", [False, True])
def test_text_at_the_end_of_the_thread_state_outlives_flushes_and_summaries(project, thread, folder, converse, stale):
    def move_on(summary):
        converse(f"We decided on {summary}")
        flush(project.id, thread, "test")
        seat = seats.seat_of(project.id)
        adopt_summary(seat, ThreadState.parse(seat.thread_state).summary, summary)
        return ThreadState.parse(sync.fresh_seat(project.id).thread_state)

    move_on("SQLite.")
    buffer = (folder / "thread-state.md").read_text()
    if stale:
        move_on("Redis.")
    (folder / "thread-state.md").write_text(f"{buffer}\nMind the holidays.\n")
    sync.fresh_seat(project.id)
    state = move_on("Celery.")
    assert (state.notes, state.summary, len(state.decisions)) == (["Mind the holidays."], ["Celery."], 2 + stale)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("identity.yaml", lambda path: path.write_text("a: " + "[" * 600 + "]" * 600)),
        ("sessions.jsonl", lambda path: path.write_text("[" * 100_000)),
        ("MEMORY.md", lambda path: path.unlink() or os.mkfifo(path)),
    ],
)
def test_a_file_that_breaks_its_reader_is_reported_and_holds_up_nothing(project, folder, name, damage):
    damage(folder / name)
    edit(folder / "thread-state.md", "State", "State\nMind the holidays.")
    seat = sync.fresh_seat(project.id)
    assert [name in problem for problem in seats.mirror_problems(seat)] == [True]
    assert seat.thread_state == "Mind the holidays."
    (folder / name).unlink()
    assert seats.mirror_problems(sync.fresh_seat(project.id)) == []


def test_a_tracked_identity_follows_checkouts_and_stays_unmodified(project, folder):
    def commit():
        git(project.root, "add", ".")
        git(project.root, "commit", "-qm", "Change the CTO")

    def identity():
        found = identity_of(sync.fresh_seat(project.id))
        assert git(project.root, "status", "--porcelain") == ""
        return found

    (folder / ".gitignore").write_text("*\n!identity.yaml\n")
    commit()
    git(project.root, "checkout", "-qb", "bold")
    edit(folder / "identity.yaml", "name: CTO", "name: Compass  # our own")
    commit()
    assert identity().name == "Compass"
    for step in ("identity", "intro"):
        set_step(project.id, step, None)
    git(project.root, "checkout", "-q", "main")
    assert (identity().name, identity().onboarding_state.completed_steps) == ("CTO", ["identity", "intro"])

    update_identity(project.id, {"modelPreferences": {"provider": "api", "model": "local/alpha"}}, None)
    sync.fresh_seat(project.id)
    assert "local/alpha" in (folder / "identity.yaml").read_text()
    (folder / "identity.yaml").write_text("name: Short\n")
    commit()
    assert (identity().name, identity().model_preferences.model) == ("Short", "local/alpha")
