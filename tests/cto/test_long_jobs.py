"""Work that grows with its input commits in small steps, and can be cut off between any two."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from django.db import connection

from adeproj.chat.models import Event, Session, Turn
from adeproj.chat.sessions import removal
from adeproj.commands.dispatch import dispatch
from adeproj.core import limits
from adeproj.core.db import steps
from adeproj.search import rebuilding
from adeproj.search.models import Backlog, Index, Passage, Postings
from cto.memory.search import indexing, reindex
from cto.mirror.sync import folder_of
from cto.models import ArchivedLine, Fact, ImportedMessage, JournalEntry

MOST_ROWS_IN_A_TRANSACTION = 1100
chance = random.Random(1)
WORDS = ["".join(chance.choices("abcdefghik", k=7)) for _ in range(3000)]
MESSAGES = [
    {"id": str(n), "at": "2024-01-01", "text": " ".join(["quillfish", *chance.choices(WORDS, k=8)])}
    for n in range(1200)
]
RECORDS = [
    *({"type": "fact", "text": f"Fact {n}", "at": "2024-01-01"} for n in range(90)),
    *({"type": "archive", "text": f"Line {n % 200}", "reason": "removed", "at": "2024-01-01"} for n in range(250)),
    *({"type": "journal", "text": f"Entry {n}", "day": "2024-01-01"} for n in range(150)),
]


class PowerCut(BaseException):
    pass


@pytest.fixture(autouse=True)
def no_rests(monkeypatch):
    monkeypatch.setattr(steps, "LONGEST_REST", 0)
    monkeypatch.setattr(rebuilding, "LAST_SEARCH_SECONDS", 0)


@contextmanager
def before_each_transaction(act):
    def watch(execute, sql, *rest):
        if sql.startswith("BEGIN"):
            act()
        return execute(sql, *rest)

    with connection.execute_wrapper(watch):
        yield


@contextmanager
def in_small_transactions():
    totals = [connection.connection.total_changes]
    with before_each_transaction(lambda: totals.append(connection.connection.total_changes)):
        yield
    totals.append(connection.connection.total_changes)
    assert totals[-1] - totals[0] > 1.5 * MOST_ROWS_IN_A_TRANSACTION
    assert max(map(int.__sub__, totals[1:], totals)) < MOST_ROWS_IN_A_TRANSACTION


def until_it_ends(owner, project, action, **args):
    """Repeats a command, with the power cut a little later each time."""
    for allowed in range(2, 200):
        begun = iter(range(allowed))

        def cut(begun=begun):
            if next(begun, None) is None:
                raise PowerCut

        with suppress(PowerCut), before_each_transaction(cut):
            reply = dispatch(owner, action, {"args": args, "projectId": str(project.pk), "commandId": action})
            assert allowed > 4, "it was hardly cut off"
            return reply.body["result"]
        connection.needs_rollback = False
    raise AssertionError("it never ends")


def terms():
    return {bytes(term): len(packed) for term, packed in Postings.objects.values_list("term", "packed")}


def found(call, query):
    return len(call("cto.searchMemory", query=query, limit=200)["rows"])


@pytest.mark.django_db(transaction=True)
def test_no_transaction_grows_with_the_history(call, project):
    with in_small_transactions():
        revision = call("cto.importHistory", messages=MESSAGES)["revision"]
    imported = terms()
    with in_small_transactions():
        assert reindex.reindex(project.pk) == len(MESSAGES)
    assert (terms(), Index.objects.count()) == (imported, 1)
    with in_small_transactions():
        call("cto.forget", text="quillfish")
    # The stems of another language come and go with the guess at a changed passage's language.
    assert {term for term in imported.keys() - terms().keys() if b" " not in term} == {b"quillfish"}
    assert [term for term in terms() if b"quill" in term] == []
    with in_small_transactions():
        call("cto.undoMemoryChange", revision=revision)
    assert (terms(), ImportedMessage.objects.count()) == ({}, 0)


@pytest.mark.django_db(transaction=True)
def test_a_large_edit_is_made_in_steps_and_undone_as_one(call, project):
    reindex.reindex(project.pk)
    with in_small_transactions():
        call("cto.updateMemory", memory="## Facts\n" + "".join(f"- Fact {n}\n" for n in range(500)))
    (entry,) = call("cto.listMemoryHistory")["entries"]
    assert len(entry["edits"]) + entry["moreEdits"] == call("cto.listFacts")["activeCount"] == 500
    with in_small_transactions():
        call("cto.undoMemoryChange", revision=entry["revision"])
    assert (call("cto.listFacts")["activeCount"], len(call("cto.listMemoryHistory")["entries"])) == (0, 2)

    with (folder_of(project) / "memory-archive.md").open("a") as file:
        file.write("".join(f"- {message['text']} {'and so on ' * 5}\n" for message in MESSAGES))
    with in_small_transactions():
        assert found(call, "quillfish") == 200
    assert ArchivedLine.objects.filter(reason="added by hand").count() == len(MESSAGES)


@pytest.mark.django_db(transaction=True)
def test_a_large_journal_file_is_taken_in_in_steps(call, project):
    reindex.reindex(project.pk)
    (day := folder_of(project) / "daily/2024-01-01.md").parent.mkdir(parents=True)
    day.write_text("".join(f"{message['text']} {'and so on ' * 5}\n" for message in MESSAGES))
    with in_small_transactions():
        assert found(call, "quillfish") == 200
    assert JournalEntry.objects.count() == len(MESSAGES)


@pytest.mark.django_db(transaction=True)
def test_a_large_chat_is_purged_in_steps(project):
    chat = Session.objects.create(
        surface="work", project=project, chosen_model={}, bound_model={}, deleted_at="2024-01-01T00:00Z"
    )
    turn = Turn.objects.create(session=chat, position=1, kind="message", status="completed")
    Event.objects.bulk_create(Event(session=chat, turn=turn, sequence=n, type="text", body={}) for n in range(3000))
    with in_small_transactions():
        removal.sweep()
    assert not Session.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_command_that_is_cut_off_and_repeated_loses_and_doubles_nothing(call, owner, project):
    history = until_it_ends(owner, project, "cto.importHistory", messages=MESSAGES[:600])
    memory = until_it_ends(owner, project, "cto.importMemory", records=RECORDS)
    assert (history["added"], memory["added"]) == (600, len(RECORDS))
    counts = [table.objects.count() for table in (ImportedMessage, Fact, ArchivedLine, JournalEntry, Passage, Backlog)]
    assert counts == [600, 90, 250, 150, 600 + len(RECORDS), 0]
    assert [each["revision"] for each in call("cto.listMemoryHistory")["entries"]] == [memory["revision"], 1]
    posted = terms()
    reindex.reindex(project.pk)
    assert terms() == posted

    fact_id = call("cto.saveMemory", fact="quillfish")["id"]
    until_it_ends(owner, project, "cto.forget", factId=fact_id)
    assert (found(call, "quillfish"), b"quillfish" in terms()) == (0, False)


@pytest.mark.parametrize(
    "last",
    [
        {"type": "fact", "text": "x" * 2001, "at": "2024-01-01"},
        {"type": "notes", "text": "x" * 70_000},
        [{"type": "fact", "text": f"{n}" * 1500, "at": "2024-01-01", "pinned": True} for n in range(3)],
    ],
)
def test_a_bad_record_at_the_end_stores_nothing(call, last):
    assert isinstance(call("cto.importMemory", records=RECORDS + (last if isinstance(last, list) else [last])), str)
    assert isinstance(call("cto.updateMemory", memory="## Facts\n" + "\n".join([*WORDS[:90], "- " + "x" * 2001])), str)
    assert [table.objects.count() for table in (Fact, ArchivedLine, JournalEntry)] == [0, 0, 0]


def test_while_an_index_is_built_the_old_one_answers_and_the_new_one_misses_nothing(call, project):
    call("cto.updateMemory", memory="## Facts\n- The auk stays\n- The dodo goes")
    assert found(call, "dodo") == 1
    dodo = Fact.objects.get(text="The dodo goes").pk

    def parts():
        yield from reindex._parts(project.pk)
        assert found(call, "auk") == 1
        call("cto.correctFact", factId=dodo, text="The emu comes")

    rebuilding.rebuild(indexing.scope_of(project.pk), parts())
    assert Counter(Passage.objects.values_list("kind", "text")) == Counter(
        [("fact", "The auk stays"), ("fact", "The emu comes"), ("retracted", "The dodo goes")]
    )


def test_a_sweep_clears_up_after_a_build_that_died(call, project):
    call("cto.importHistory", messages=MESSAGES[:5])

    def parts():
        yield from reindex._parts(project.pk)
        raise PowerCut

    with pytest.raises(PowerCut):
        rebuilding.rebuild(indexing.scope_of(project.pk), parts())
    assert Passage.objects.count() == 10
    rebuilding.sweep()
    assert (Passage.objects.count(), Index.objects.count(), found(call, "quillfish")) == (5, 1, 5)


def test_one_users_long_commands_leave_threads_for_others(monkeypatch):
    monkeypatch.setattr(limits, "QUICK_SECONDS", 0)
    running = limits.LongCommands()
    with running.counting("a"), running.counting("a"), running.counting("a"), running.counting("a"):
        with pytest.raises(limits.TooFast), running.counting("a"):
            pass
        with running.counting("b"):
            pass


def test_a_server_searches_and_writes_while_another_process_builds_the_index(product):
    cto = product.new_project()
    request = ("cto.importHistory", {"messages": MESSAGES})
    with ThreadPoolExecutor(2) as pool:
        first, repeat = pool.map(lambda _: cto.call(*request, commandId=cto.project_id), range(2))
        assert first == repeat == {"added": len(MESSAGES), "skipped": 0, "clashing": 0, "revision": 1}
        building = pool.submit(product.cli, "reindex", "--project", str(cto.root))
        saved = 0
        while not building.done() and saved < 150:
            cto.call("cto.saveMemory", {"fact": f"Pelican {(saved := saved + 1)}"})
            assert cto.call("cto.searchMemory", {"query": "quillfish"})["rows"]
        building.result()
    cto.call("cto.undoMemoryChange", {"revision": 1})
    assert len(cto.call("cto.searchMemory", {"query": "pelican quillfish", "limit": 200})["rows"]) == saved


def test_a_users_quick_saves_take_turns_and_none_is_refused(product):
    cto = product.new_project()
    saves = [{"memory": f"## Facts\n- Fact {n}", "baseRevision": 0} for n in range(12)]
    with ThreadPoolExecutor(len(saves)) as pool:
        list(pool.map(lambda save: cto.call("cto.updateMemory", save), saves))
    assert cto.call("cto.listFacts")["activeCount"] == len(saves)
