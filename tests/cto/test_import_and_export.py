import io
import json
import re
import shutil

import pytest

from adeproj.accounts.roles import Role
from adeproj.accounts.users import ensure_first_admin
from adeproj.cli import memory
from adeproj.core.errors import Refusal
from adeproj.projects.access import Member
from adeproj.projects.services import add_project
from cto import seats
from cto.memory.compaction import session_log
from cto.memory.compaction.flush import flush
from cto.memory.facts import revisions
from cto.memory.facts import services as facts
from cto.memory.forgetting.services import forget
from cto.memory.search.reindex import reindex
from cto.memory.search.services import Search, search_memory
from cto.memory.transfer import import_files
from cto.mirror.sync import folder_of, fresh_seat
from cto.models import Fact
from tests.support.repos import make_repo

NOTES = """\
# Shop

## Testing
- Run the tests with `make test`, and never against the live database.
- Bells are free.
  - Even brass ones.

| Name | Port |
|---|---|
| web | 8000 |

```sh
# not a heading
make run
```

## Never deploy on a café day

[runbook]: https://example.com/runbook
"""


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [(each.id, each.author, each.text) for each in import_files.read(tmp_path / name).messages]


def exported(project):
    output = io.StringIO()
    memory.export_from(Member(ensure_first_admin(), project, Role.OWNER), output)
    return output.getvalue()


def import_into(project, file):
    memory.import_into(Member(ensure_first_admin(), project, Role.OWNER), [file])


def test_notes_become_passages_under_their_headings_however_they_were_saved(tmp_path):
    clean = read(tmp_path, "CLAUDE.md", NOTES)
    assert [text.removeprefix("Shop > Testing: ") for _, _, text in clean] == [
        "Run the tests with `make test`, and never against the live database.",
        "Bells are free.\nEven brass ones.",
        "Name | Port\nweb | 8000",
        "# not a heading\nmake run",
        "Shop > Never deploy on a café day",
        "[runbook]: https://example.com/runbook",
    ]
    messy = NOTES.replace("- ", "* ").replace(", and", ",\nand").replace("database.\n", "database.  \n\n\n")
    assert read(tmp_path, "AGENTS.MD", "\ufeff" + messy.replace("\n", "\r\n").replace("é", "e\u0301")) == clean


def test_history_is_read_in_the_usual_shapes(tmp_path):
    lines = [
        {"id": 7, "author": "lead", "at": "2024-01-01T10:00:00+01:00", "text": "One\u2028line", "reactions": []},
        {"type": "summary", "summary": "Bookkeeping"},
        {
            "type": "assistant",
            "uuid": "u1",
            "message": {"role": "assistant", "content": [{"text": "Two"}, {"type": "tool_use"}]},
        },
        {"role": "user", "content": "Three"},
    ]
    text = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    first, second, third = read(tmp_path, "chat.jsonl", text)
    assert (first, second, third[1:]) == (("7", "lead", "One\u2028line"), ("u1", "assistant", "Two"), ("user", "Three"))
    assert read(tmp_path, "copy.jsonl", text)[2] == third


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.jsonl", '{"text": "ok"}\n{"text": ', "a.jsonl, line 2: this is not JSON"),
        ("a.jsonl", '{"text": "ok", "at": "last week"}', "line 1: at"),
        ("a.jsonl", "[1]", "line 1: it needs `text`"),
        ("a.jsonl", '{"type": "adeproj-memory", "version": 2}', "line 1: .*version"),
        ("a.md", b"\x7fELF\0\0\0\1", "a.md is not text"),
        ("a.pdf", "", "must end in .md"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, problem):
    with pytest.raises(Refusal, match=problem):
        read(tmp_path, name, content)


def fill(call, project, thread, converse):
    call("cto.updateMemory", memory="A note\n\nAnother\n## Facts\n- Old news\n- Bells are free")
    call("cto.saveMemory", fact="Fresh news", replaces="Old news")
    call("cto.pinFact", factId=call("cto.listFacts")["facts"][0]["id"])
    call("cto.importHistory", messages=[{"id": "1", "at": "2024-01-01", "text": "From the wiki"}])
    converse("We decided on SQLite.", "A good choice.")
    flush(project.id, thread, "test")


def test_an_export_round_trips_adds_nothing_twice_and_is_undone(
    call, project, owner, thread, converse, tmp_path, capsys
):
    fill(call, project, thread, converse)
    file, other = tmp_path / "shop.jsonl", add_project(make_repo(tmp_path / "other"), owner)
    file.write_text(exported(project))
    kinds = {json.loads(line).get("type") for line in file.read_text().splitlines()}
    assert kinds == {
        "adeproj-memory",
        "notes",
        "threadState",
        "fact",
        "archive",
        "journal",
        "session",
        "correction",
        None,
    }
    for target in (other, other, project):
        import_into(target, file)
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()] == ["11", "0", "0"]
    assert exported(other) == exported(project) == file.read_text()

    revisions.undo(other.id, 1, seats.BY_SERVER)
    left = [json.loads(line) for line in exported(other).splitlines()]
    assert {each["type"] for each in left if each.get("text")} == {"archive"}  # what the undo itself removed
    import_into(other, file)
    assert facts.document_of(seats.seat_of(other.id)) == facts.document_of(seats.seat_of(project.id))


def test_an_exported_message_keeps_the_link_to_its_correction(call, project, owner, thread, converse, tmp_path):
    def links(project):
        lines = [json.loads(line) for line in exported(project).splitlines()]
        return [(each["supersededBy"], each["withdrawn"]) for each in lines if "id" in each and each["text"] in said]

    said = ("We ship on Mondays", "We ship by boat", "We ship bells")
    for text in said:
        converse(text)
        facts.save_fact(project.id, text, seats.Source(Fact.Via.MODEL, owner, thread.turns.get(text=text)))
    call("cto.saveMemory", fact="We ship on Fridays", replaces="Mondays")
    call("cto.archiveFacts", factIds=[Fact.objects.get(text=said[1]).pk])
    file, other = tmp_path / "shop.jsonl", add_project(make_repo(tmp_path / "other"), owner)
    file.write_text(exported(project))
    import_into(other, file)
    assert links(other) == links(project) == [("We ship on Fridays", False), (None, True), (None, False)]

    facts.save_fact(other.id, "We ship daily", seats.BY_SERVER, replaces="Fridays")
    assert links(other)[0] == ("We ship daily", False)
    forget(other.id, owner, fact=None, text="ship daily", erase_messages=False)
    assert links(other)[0] == (None, True)


def test_a_changed_notes_file_replaces_its_earlier_version_until_that_is_undone(call, project, tmp_path, capsys):
    def bring(name, *animals):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("".join(f"- Feed the {animal}\n" for animal in animals))
        import_into(project, tmp_path / name)
        return call("cto.listMemoryHistory")["entries"][0]

    def found():
        animals = {row["text"].split()[-1] for row in call("cto.searchMemory", query="feed")["rows"]}
        assert animals == set(re.findall(r'Feed the (\S+)"', exported(project)))
        return animals

    first = bring("CLAUDE.md", "auk", "dodo", "emu", "ibis")
    bring("api/CLAUDE.md", "emu", "kiwi")
    second = bring("CLAUDE.md", "auk", "rhea")
    assert "1 added to the memory of shop, and 2 dropped" in capsys.readouterr().out
    assert (second["passages"], second["importedMessages"]) == ({"added": 1, "dropped": 2}, 0)
    assert bring("CLAUDE.md", "auk", "rhea") == second
    reindex(project.id)
    assert found() == {"auk", "rhea", "emu", "kiwi"}

    call("cto.forget", text="ibis")
    assert found() == {"auk", "rhea", "emu", "kiwi"}
    third = bring("CLAUDE.md", "dodo")
    assert (found(), third["passages"]) == ({"dodo", "emu", "kiwi"}, {"added": 1, "dropped": 2})
    for entry in (bring("CLAUDE.md"), third, second):
        call("cto.undoMemoryChange", revision=entry["revision"])
    assert found() == {"auk", "dodo", "emu", "[forgotten]", "kiwi"}
    call("cto.undoMemoryChange", revision=first["revision"])
    assert found() == {"emu", "kiwi"}


def test_another_projects_folder_is_adopted_whole_and_searchable(call, project, owner, thread, converse, tmp_path):
    fill(call, project, thread, converse)
    folder, root = folder_of(fresh_seat(project.id).project), make_repo(tmp_path / "other")
    shutil.copytree(folder, root / ".ade/cto")
    seat = fresh_seat(add_project(root, owner).id)
    assert (seats.mirror_problems(seat), session_log.all_entries(seat)) == (
        [],
        session_log.all_entries(seats.seat_of(project.id)),
    )
    for name in ("memory-archive.md", "sessions.jsonl", *(f"daily/{day.name}" for day in (folder / "daily").iterdir())):
        assert (root / ".ade/cto" / name).read_text() == (folder / name).read_text()
    rows = search_memory(seat, Search(query="news note SQLite")).rows
    assert {row.kind for row in rows} == {"fact", "note", "archive", "threadState", "journal"}
    for row in rows:
        name = f"daily/{row.date}.md" if row.date else row.file
        assert row.text in (root / ".ade/cto" / name).read_text().splitlines()[row.line - 1]


def test_the_command_imports_beside_a_running_server(embedded, tmp_path):
    cto, file = embedded.new_project(), tmp_path / "CLAUDE.md"
    file.write_text(NOTES)
    assert "6 added" in embedded.cli("memory", "import", str(file), "--project", str(cto.root))
    assert cto.call("cto.searchMemory", {"query": "brass"})["rows"][0]["conversation"] == "CLAUDE.md"
    assert "Even brass ones." in embedded.cli("memory", "export", "--project", str(cto.root))
