import json
import shutil
from pathlib import Path

import pytest

from adeproj.projects.services import add_project
from cto import seats
from cto.identity.services import identity_of, update_identity
from cto.memory import facts, journal, session_log
from cto.memory.archive import render_archive
from cto.memory.flush import flush
from cto.mirror import sync
from tests.support.repos import git, make_repo

CLEAN = "# CTO Durable Memory\n\n## Facts\n\n- Bells are free\n- Frames ship in ten days\n"


@pytest.fixture
def folder(project):
    sync.fresh_seat(project.id)
    return sync.folder_of(project)


def remembered(project):
    return facts.document_of(sync.fresh_seat(project.id)).facts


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
    assert (folder / "MEMORY.md").read_text(encoding="utf-8-sig") == CLEAN


def test_an_edit_by_hand_is_merged_with_one_in_the_database(project, folder):
    (folder / "MEMORY.md").write_text(CLEAN)
    sync.fresh_seat(project.id)
    edit(folder / "MEMORY.md", "Bells are free", "Bells cost a euro")
    facts.save_fact(project.id, "Saddles are brown", seats.BY_SERVER)
    assert remembered(project) == ["Frames ship in ten days", "Saddles are brown", "Bells cost a euro"]
    assert "- Bells are free" in render_archive(seats.seat_of(project.id))


def test_missing_and_emptied_files_are_written_again(project, folder):
    (folder / "MEMORY.md").write_text(CLEAN)
    sync.fresh_seat(project.id)
    for damage in (lambda: (folder / "MEMORY.md").write_text(""), lambda: shutil.rmtree(folder.parent)):
        damage()
        sync.fresh_seat(project.id)
        assert (folder / "MEMORY.md").read_text() == CLEAN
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
        ("identity.yaml", b"name: Compass\npersonality: grumpy", "personality: Input should be"),
        ("identity.yaml", b"- a list", "key: value"),
        ("identity.yaml", b"a: &a [1]\nb: *a", "aliases"),
        ("MEMORY.md", "## Facts\n- café".encode("latin-1"), "not UTF-8"),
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
    (reported,) = sync.problems(seat)
    assert name in reported
    assert problem in reported
    assert (folder / name).read_bytes() == content
    assert (identity_of(seat).name, remembered(project)) == ("CTO", ["Bells are free"])

    (folder / name).unlink()
    assert sync.problems(sync.fresh_seat(project.id)) == []


def test_links_in_the_repository_are_not_followed(project, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    (elsewhere / "cto").mkdir(parents=True)
    (elsewhere / "cto/MEMORY.md").write_text(CLEAN)
    Path(project.root, ".ade").symlink_to(elsewhere)
    assert remembered(project) == []
    assert [path.name for path in (elsewhere / "cto").iterdir()] == ["MEMORY.md"]
    assert "symbolic link" in sync.problems(seats.seat_of(project.id))[0]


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
