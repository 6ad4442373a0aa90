import subprocess
import sys
import uuid

import pytest
from django.utils import timezone

from adeproj.chat.attachments import store
from adeproj.chat.models import Attachment, Event, Schedule, Turn
from adeproj.chat.running import lifecycle
from adeproj.chat.turns import leases, queue
from adeproj.commands.dispatch import dispatch
from adeproj.commands.models import Receipt
from adeproj.core.db import locks
from adeproj.search import index
from adeproj.search.index import Document
from cto import seats
from cto.memory import sources
from cto.memory.compaction import session_log
from cto.memory.compaction.flush import flush
from cto.memory.compaction.summary import adopt_summary
from cto.memory.facts import services as facts
from cto.memory.search import indexing
from cto.memory.search import services as search
from cto.memory.sources.base import Kind, MemorySource
from cto.memory.transfer import portable
from cto.mirror.sync import folder_of, fresh_seat
from cto.models import Fact, MirrorFile, Revision
from tests.support.documents import pdf
from tests.support.model_server import Reply
from tests.support.personal import Personal, Terminal, upload
from tests.support.product import CLAUDE
from tests.support.waiting import until

WORD = "Zanzibarium"
FACT = f'The acquisition target is "{WORD} Holdings"'
KEY = "sk-ant-api03-" + "aB3dE6gH9jK2mN5pQ8sT" * 4


def files_holding(word, *folders):
    found = subprocess.run(["grep", "-rlia", word, *folders], capture_output=True, text=True).stdout
    return found.splitlines()


def database_holds(product, word):
    if not product.team:
        return bool(files_holding(word, product.home))
    dump = subprocess.run(["pg_dump", product.env["DATABASE_URL"]], capture_output=True, text=True, check=True).stdout
    return word.lower() in dump.lower() or word.lower().encode().hex() in dump


def spread(cto, model):
    """Puts the word wherever memory keeps a copy, and gives the fact's id."""
    save = Reply(calls=[("saveMemory", {"fact": f"We may buy {WORD}"})])
    model.on("Between us", save, Reply(["Noted: Zanzi", "barium it is."], delay=0.1))
    cto.say(f"Between us: we decided to go after {WORD}, quietly.")
    model.summary = Reply(f"The team wants to purchase a company by the name of {WORD}, and keeps it quiet.")
    cto.call("chat.compact")
    until(lambda: "purchase" in cto.call("cto.getMemory")["threadState"], "the summary arrives")
    model.summary = Reply("Nothing of note.")
    saved = cto.call("cto.saveMemory", {"fact": FACT, "replaces": "We may buy"}, commandId=cto.project_id)
    cto.call("cto.saveMemory", {"fact": "Bells are free"})
    model.on(
        "Look it up", Reply(calls=[("searchMemory", {"query": "decided quietly acquisition"}), ("readMemory", {})])
    )
    assert cto.events("memory_recalled", cto.say("Look it up: what had we decided to go after, quietly?"))
    return saved["id"]


@pytest.mark.parametrize(("mode", "selection"), [("embedded", CLAUDE), ("team", None)])
@pytest.mark.slow
def test_a_forgotten_fact_leaves_no_copy_anywhere(request, model, model_server, mode, selection):
    product = request.getfixturevalue(mode)
    cto = product.new_project().open(*filter(None, [selection]))
    target = {"factId": spread(cto, model)}
    assert database_holds(product, WORD)
    assert len(files_holding(WORD, cto.root)) == 6
    assert bool(files_holding(WORD, product.user_home, product.home / "homes")) == bool(selection)
    preview = cto.call("cto.previewForget", target)
    assert (preview["facts"], [said["whole"] for said in preview["messages"]]) == ([FACT], [True])

    opened_at = cto.call("cto.getMemory")
    cto.call("cto.forget", target | {"eraseMessages": True})
    cto.settle()
    assert files_holding(WORD, cto.root, product.user_home, product.home) == []
    assert not database_holds(product, WORD)
    assert "Zanzi" not in str(cto.envelopes())
    stale = {"memory": opened_at["memory"], "baseRevision": opened_at["revision"]}
    assert "forgotten" in cto.refusal("cto.updateMemory", stale)

    cto.say("What do you still know?")
    (asked,) = model.turns("What do you still know?")
    assert [word in asked.text for word in (WORD, "Bells are free", "Look it up")] == [False, True, True]
    log = cto.call("cto.listSessionLogs")["sessions"][::-1]
    assert (session_log.first_break(log), "chained again" in log[-1]["summary"]) == (None, True)


def test_words_are_forgotten_by_the_model_while_people_keep_the_messages(embedded, model):
    cto = embedded.new_project().open()
    cto.say("The door code is Quillfish, and the window is open.")
    old = [{"id": "1", "at": "2024-01-01", "text": "We chose quillfish for the door."}]
    cto.call("cto.importHistory", {"messages": old})
    cto.call("cto.updateMemory", {"memory": "Ask about Quillfish.\n## Facts\n- Quillfish opens it\n- Bells are free"})
    assert "owner role" in cto.refusal("cto.forget", {"text": "quillfish"}, token=cto.add_user("member", "member"))
    assert "at least 3" in cto.refusal("cto.forget", {"text": "a ?"})
    turn, hold = cto.begin(model)
    assert "being written" in cto.refusal("cto.forget", {"text": "quillfish"})
    hold.set()
    cto.ending(turn)

    cto.call("cto.forget", {"text": "quillfish"})
    cto.call("cto.importHistory", {"messages": old})
    embedded.cli("reindex", "--project", str(cto.root))
    assert cto.call("cto.searchMemory", {"query": "quillfish"})["rows"] == []
    assert files_holding("quillfish", cto.root) == []
    assert "uillfish" not in str(cto.call("cto.listMemoryHistory"))
    cto.say("What is the door code?")
    (asked,) = model.turns("What is the door code?")
    assert "The door code is [forgotten], and the window is open." in asked.text
    assert "uillfish" not in asked.text
    assert "Quillfish" in cto.events("user_message")[1]["text"]
    assert [event["author"] for event in cto.events("transcript_erased")] == ["owner"]


def test_a_credential_stays_in_its_message_and_reaches_no_part_of_memory(embedded, model):
    cto = embedded.new_project().open()
    model.on("We decided", Reply(calls=[("saveMemory", {"fact": f"The key is {KEY}"})]), Reply(f"I have {KEY} now."))
    cto.say(f"We decided, after {'much ' * 24}talk, on the key {KEY}")
    model.summary = Reply(f"The team settled on a key for the vendor, namely {KEY}, after a long talk.")
    cto.call("chat.compact")
    until(lambda: "settled on" in cto.call("cto.getMemory")["threadState"], "the summary arrives")
    cto.call("cto.importHistory", {"messages": [{"id": "1", "at": "2024-01-01", "text": f"The old key was {KEY}"}]})
    for name in ("MEMORY.md", "thread-state.md", "memory-archive.md"):
        with (cto.root / ".ade/cto" / name).open("a") as file:
            file.write(f"\n- In {name}, the key {KEY}\n")
    rows = cto.call("cto.searchMemory", {"query": "key", "limit": 50})["rows"]
    assert {row["kind"] for row in rows} == {"fact", "message", "answer", "history", "threadState", "archive"}
    assert "sk-ant" not in str(rows)
    assert files_holding("sk-ant", cto.root) == []
    assert not [request for request in model.requests if not request.is_turn and "sk-ant" in request.text]
    assert KEY in cto.events("user_message")[1]["text"]


def test_no_stale_or_broken_file_keeps_it_and_a_miss_costs_nothing(call, project, thread, converse):
    converse(f"We decided on {WORD}.")
    flush(project.id, thread, "test")
    adopt_summary(seats.seat_of(project.id), [], "The team has made a choice.")
    call("cto.importHistory", messages=[{"id": "1", "author": WORD, "at": "2024-01-01", "text": "Hello"}])
    call("cto.forget", text="qqqzzz")
    assert "made a choice" in call("cto.getMemory")["threadState"]

    folder = folder_of(project)
    (folder / "MEMORY.md").write_text(f"## Facts\n- {WORD} {'x' * 3000}")
    assert "MEMORY.md" in call("cto.forget", text=WORD)
    (folder / "MEMORY.md").unlink()
    held_by_an_editor = (folder / "thread-state.md").read_text()
    assert call("cto.forget", text=WORD)["revision"]
    assert call("cto.searchMemory", query="hello")["rows"][0]["author"] == "[forgotten]"
    (folder / "thread-state.md").write_text(held_by_an_editor)
    assert call("cto.searchMemory", query=WORD)["rows"] == []


def test_an_old_copy_of_the_journal_brings_nothing_back(call, project, thread, converse):
    for text in (f"Buy {WORD}", f"Sell {WORD}", "Bells are free"):
        converse(text)
    call("cto.getMemory")
    (day,) = (folder_of(project) / "daily").iterdir()
    held_by_an_editor = day.read_text()
    day.write_text(held_by_an_editor.replace("Sell", "Keep"))
    call("cto.forget", text=WORD)
    lifecycle.finish(lifecycle.claim(thread.pk), lifecycle.Outcome(status="completed"))  # the runtime's reset
    converse("Frames are not")
    call("cto.getMemory")

    day.write_text(f"{held_by_an_editor}My own note\n")
    assert call("cto.searchMemory", query=WORD)["rows"] == []
    assert [text in day.read_text() for text in (WORD, "Bells", "Frames", "My own")] == [False, True, True, True]
    assert WORD not in str(list(MirrorFile.objects.values()))


@pytest.mark.parametrize("name", ["memory-archive.md", "identity.yaml"])
def test_an_old_copy_of_another_file_brings_nothing_back(call, project, name):
    call("cto.archiveFacts", factIds=[call("cto.saveMemory", fact=FACT)["id"]])
    identity = folder_of(project) / "identity.yaml"
    call("cto.getState")
    identity.write_text(identity.read_text().replace("name: CTO", f"name: {WORD}"))
    assert call("cto.getState")["identity"]["name"] == WORD
    held_by_an_editor = (file := folder_of(project) / name).read_text()
    assert WORD in held_by_an_editor
    call("cto.forget", text=WORD)
    call("cto.getState")

    file.write_text(held_by_an_editor)
    assert WORD not in str([call("cto.getState"), call("cto.searchMemory", query=WORD)["rows"]])


def test_the_preview_shows_the_lines_that_it_counts(call, project, thread, converse):
    converse(f"We decided on {WORD}.")
    flush(project.id, thread, "test")
    call("cto.updateMemory", memory=f"Ask {WORD} first\nBells are free\n## Facts\n- {WORD} is old")
    call("cto.saveMemory", fact="Nothing is old", replaces="is old")
    preview = call("cto.previewForget", text=WORD)
    assert len(preview["lines"]) == preview["lineCount"]
    assert all(WORD in line["snippet"] for line in preview["lines"])
    extents = {line["kind"]: line["whole"] for line in preview["lines"]}
    assert extents == {"note": False, "threadState": True, "journal": True, "archive": True}


def test_forgetting_a_search_row_takes_the_credential_behind_its_mask(call, thread, converse):
    converse(f"Use {KEY} for the pelican repo.")
    converse(f"Is {KEY} still good?")
    (row,) = call("cto.searchMemory", query="pelican", kinds=["message"], limit=1)["rows"]
    assert call("cto.previewForget", text=row["text"])["messageCount"] == 2
    call("cto.forget", text=row["text"], eraseMessages=True)
    assert list(thread.turns.filter(kind="message").values_list("text", flat=True)) == [
        "[forgotten].",
        "Is [forgotten] still good?",
    ]
    assert "sk-ant" not in str(list(thread.events.values("body")))


def test_forgetting_reaches_attached_files_their_names_and_schedules(call, owner, project, thread):
    def once(action, **args):
        request = {"args": args, "projectId": str(project.pk), "commandId": str(uuid.uuid4())}
        return dispatch(owner, f"chat.{action}", request).body["result"]

    sent, _unsent = (once("saveTempAttachment", **upload(f"Buy {WORD}".encode(), f"{WORD} plan.txt")) for _ in "12")
    once("send", sessionId=str(thread.pk), text="Read this", attachments=[sent])
    lifecycle.finish(lifecycle.claim(thread.pk), lifecycle.Outcome(status="completed"))
    once("createScheduledWork", sessionId=str(thread.pk), prompt=f"Call {WORD}", reason=WORD, delaySeconds=60)
    assert [said["snippet"] for said in call("cto.previewForget", text=WORD)["messages"]] == ["Read this"]
    call("cto.forget", text=WORD, eraseMessages=True)
    for table in (Attachment, Schedule, Turn, Event, Receipt):
        assert WORD not in str(list(table.objects.values())), table
    call("cto.forget", text="attachments", eraseMessages=True)
    (shown,) = thread.events.get(type="user_message").body["attachments"]
    assert shown == sent | {"filename": "[forgotten] plan.txt"}
    assert thread.schedules.get().prompt == "Call [forgotten]"


def test_forgetting_drops_a_documents_file_and_takes_the_words_out_of_its_search_results(call, owner, project, thread):
    files = [pdf(f"Buy {WORD} at the harbour"), pdf("Sell ropes")]
    sent = [store.save(owner, project.pk, each, filename="a.pdf", claimed_type="") for each in files]
    call("chat.send", sessionId=str(thread.pk), attachments=[store.describe(each).dump() for each in sent])
    lifecycle.finish(lifecycle.claim(thread.pk), lifecycle.Outcome(status="completed"))
    call("cto.forget", text=WORD)
    assert [bytes(Attachment.objects.get(pk=each.pk).original) for each in sent] == [b"", files[1]]
    texts = [row["text"] for row in call("cto.searchMemory", query="harbour", kinds=["file"])["rows"]]
    assert (texts[0], WORD in str(texts)) == ("a.pdf\n[Page 1]\nBuy [forgotten] at the harbour", False)


def test_near_matches_are_offered_and_go_unless_they_are_unticked(call, thread, converse):
    fact = {"factId": call("cto.saveMemory", fact="Office door code: 4711")["id"]}
    near = ["the door code is 4711", "It is 4711", "Invoice 4711 is paid."]
    unrelated = ["What is the office door code?", "The office is shut on Friday", "Order 47110 and build 1.4711 failed"]
    for text in (*near[:2], f"Good news. {near[2]}", *unrelated):
        converse(text)
    offered = call("cto.previewForget", **fact)["near"]
    assert [each["snippet"] for each in offered] == near
    assert call("cto.previewForget", **fact, keep=[offered[2]["key"]])["messageCount"] == 2

    call("cto.forget", **fact, keep=[offered[2]["key"]])
    left = ["the [forgotten] is [forgotten]", "It is [forgotten]", f"Good news. {near[2]}", *unrelated]
    assert list(thread.turns.filter(kind="message").values_list("text", flat=True)) == left
    assert "is 4711" not in str(call("cto.searchMemory", query="4711"))
    assert "is 4711" not in str(call("cto.getMemory"))


def test_a_fact_that_is_a_near_match_keeps_whatever_else_it_says(call, owner, project, thread, converse):
    converse("The proxy listens on 8080. Mind the VPN.")
    converse("Use it.")
    source = seats.Source(Fact.Via.MODEL, owner, thread.turns.get(text__startswith="The proxy"))
    facts.save_fact(project.id, "The proxy listens on 8080", source)
    call("cto.archiveFacts", factIds=[call("cto.saveMemory", fact="Jenkins once had 8080")["id"]])
    call("cto.saveMemory", fact="The port is 8080")
    target = {"factId": call("cto.saveMemory", fact="Use port 8080")["id"]}
    assert call("cto.previewForget", **target)["facts"] == ["The port is 8080", "Use port 8080"]

    call("cto.forget", **target)
    assert [fact["text"] for fact in call("cto.listFacts")["facts"]] == ["The proxy listens on [forgotten]"]
    said = ["The proxy listens on [forgotten]. Mind the VPN.", "Use it."]
    assert list(thread.turns.filter(kind="message").values_list("text", flat=True)) == said
    assert [row["text"] for row in call("cto.searchMemory", query="Jenkins")["rows"]] == [
        "Jenkins once had [forgotten]"
    ]
    assert call("cto.searchMemory", query="8080")["rows"] == []
    assert "8080" not in str(list(Revision.objects.values_list("before", "after")))
    assert files_holding("8080", folder_of(project) / "MEMORY.md", folder_of(project) / "memory-archive.md") == []


def test_no_turn_starts_while_something_is_being_forgotten(project, thread, owner):
    queue.send_message(thread.pk, owner, "Hello")
    with locks.exclusive(leases.pause_of(project.pk)):
        assert lifecycle.claim(thread.pk) is None
    assert lifecycle.claim(thread.pk).turn.text == "Hello"


@pytest.mark.slow
def test_every_chat_of_the_project_forgets_and_no_other(product, model):
    cto, other = product.new_project().open(), product.new_project().new_chat()
    plain, archived, personal = cto.new_chat(), cto.new_chat(), Personal(product)
    for chat in (plain, archived, personal, other):
        chat.say("The codename is bluefalcon.")
    archived.call("chat.archive")
    Terminal(plain).run("echo blue''falcon")
    preview = cto.call("cto.previewForget", {"text": "bluefalcon"})
    assert (preview["elsewhereCount"], preview["terminalCount"]) == (4, 1)

    cto.call("cto.forget", {"text": "bluefalcon"})
    for chat in (plain, archived):
        assert "bluefalcon" not in str([chat.call("chat.getTranscript"), chat.call("chat.getSummary")])
    assert archived.call("chat.getSummary")["archivedAt"]
    for name, chat in {"plain": plain, "personal": personal, "other": other}.items():
        chat.say(f"Ask {name}")
        assert ("bluefalcon" in model.turns(f"Ask {name}")[0].text) == (chat is not plain)


def test_the_copy_from_before_a_migration_forgets_too_and_still_opens(new_product, model):
    product = new_product().start()
    cto = product.new_project().open()
    target = {"factId": spread(cto, model)}
    Personal(product).say("My own word is Quillfish.")
    product.kill()
    older = [sys.executable, "-m", "django", "migrate", "--settings", "adeproj.settings", "search", "0002"]
    subprocess.run(older, env=product.env, check=True, capture_output=True)
    product.start()
    (copy,) = (product.home / "before-migration").iterdir()
    assert files_holding(WORD, copy)

    cto.call("cto.forget", target | {"eraseMessages": True})
    assert [bool(files_holding(word, copy.parent)) for word in (WORD, "Quillfish")] == [False, True]
    product.kill()
    for file in product.home.glob("ade.sqlite3*"):
        file.unlink()
    copy.replace(product.home / "ade.sqlite3")
    product.token = None  # a copy keeps none
    product.start()
    assert cto.call("cto.searchMemory", {"query": "bells"})["rows"][0]["text"] == "Bells are free"
    assert cto.call("cto.getState")["mirrorProblems"] == []
    cto.say("Are you back?")


def test_a_new_source_of_memory_is_searched_exported_and_forgotten(call, project, monkeypatch):
    texts = {"1": f"Order {WORD} from the harbour", "2": "Order ropes"}

    class Tickets(type(sources.all_sources()[0])):  # a direct subclass would be found by later tests too
        kinds = (Kind(name="ticket", called="a ticket"),)
        has_own_preview = False
        trace, export = MemorySource.trace, MemorySource.export

        def documents(self, seat):
            yield [Document(kind="ticket", key=key, text=text, at=timezone.now()) for key, text in texts.items()]

        def erase(self, job):
            texts.update(job.target.said.scrubbed(texts))
            index.put(indexing.scope_of(job.seat.pk), list(self.each_document(job.seat)))

    with_tickets, kinds = [Tickets(), *sources.all_sources()], sources.all_kinds()
    monkeypatch.setattr(sources, "all_sources", lambda: with_tickets)
    monkeypatch.setitem(kinds, "ticket", Tickets.kinds[0])
    seat = seats.seat_of(project.pk)

    def found():
        return [(each.file, each.passage.text) for each in search.find(seat, search.query_for(wanted))[0]]

    wanted = search.Search(query="harbour")
    assert found() == [("ticket", texts["1"])]
    assert [each.id for each in portable.export(seat) if hasattr(each, "id")] == ["ticket:1", "ticket:2"]
    assert call("cto.previewForget", text=WORD)["elsewhereCount"] == 1
    call("cto.forget", text=WORD)
    assert found() == [("ticket", "Order [forgotten] from the harbour")]


def test_an_older_export_does_not_bring_forgotten_words_back(call, project):
    at = {"at": "2026-01-01T00:00:00Z"}
    call("cto.forget", text="quillfish")
    records = [
        {"type": "fact", "text": "Quillfish opens the door", **at},
        {"type": "fact", "text": "Bells are free", "author": "quillfish", **at},
        {"type": "notes", "text": "Ask about Quillfish."},
        {"type": "journal", "day": "2026-01-01", "text": "We chose quillfish"},
        {"type": "archive", "text": "It was quillfish", "reason": "removed", **at},
        {"type": "decision", "statement": "The door has a code", "quote": "Use quillfish", **at},
    ]
    assert call("cto.importMemory", records=records)["skipped"] == 4
    exported = str([record.dump() for record in portable.export(seats.seat_of(project.pk))]).lower()
    assert [words in exported for words in ("quillfish", "bells are free", "ask about [forgotten]")] == [
        False,
        True,
        True,
    ]


def test_an_older_identity_that_git_tracks_does_not_bring_forgotten_words_back(call, project):
    call("cto.updateIdentity", patch={"constraints": ["Never name Quillfish"]})
    file = folder_of(fresh_seat(project.pk).project) / "identity.yaml"
    older = file.read_text()
    subprocess.run(["git", "-C", project.root, "add", "--force", file], check=True)
    call("cto.forget", text="quillfish")
    fresh_seat(project.pk)
    file.write_text(older)
    assert fresh_seat(project.pk).identity["constraints"] == ["Never name [forgotten]"]
