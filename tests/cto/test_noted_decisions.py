"""Decisions that the scripted model notes in the background."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from adeproj.chat.models import Session, Spend, Turn
from adeproj.chat.sessions import removal
from adeproj.chat.turns import leases, queue
from adeproj.core.db import locks
from cto.delegation.issue_tasks import TASK
from cto.memory.compaction.flush import flush
from cto.memory.decisions import noting
from cto.memory.decisions.own_words import own_words
from cto.memory.decisions.prompt import read_answer
from cto.memory.search.reindex import reindex
from cto.models import NotedDecision, NotingJob, UnnotedTurn
from personalchats.models import PersonalChat
from tests.support.memory import copy_of_memory
from tests.support.model_server import Reply
from tests.support.turns import take_turn

ALPHA = {"provider": "api", "model": "local/alpha"}
FIRST = {"quote": "Let's ship on Tuesdays.", "statement": "We deploy on Tuesdays.", "topic": "deploys"}
SECOND = {"quote": "Make that Thursdays.", "statement": "We deploy on Thursdays.", "topic": "deploys"}


def answer(*decisions):
    return json.dumps({"decisions": decisions})


@pytest.fixture
def run(model, monkeypatch, project, thread):
    """Runs the job for as long as it is due at once, with this answer from the model."""
    monkeypatch.setenv("ADE_LOCAL_BASE_URL", f"{model.address}/v1")

    def run(reply):
        Session.objects.update(chosen_model=ALPHA, bound_model=ALPHA)
        model.summary = Reply(reply) if isinstance(reply, str) else reply
        NotingJob.objects.update(due_at=timezone.now())
        while NotingJob.objects.filter(due_at__lte=timezone.now()).exists():
            noting.note_decisions(str(project.id))
        return list(NotedDecision.objects.all())

    return run


@pytest.fixture
def changed(converse, run):
    """Two notes, of which the second replaces the first."""
    converse(FIRST["quote"])
    (first,) = run(answer(FIRST))
    converse(SECOND["quote"])
    return run(answer(SECOND | {"replaces": f"N{first.pk}"}))


@pytest.fixture
def plain_chat(project):
    lane = project.lanes.get()
    return Session.objects.create(surface="work", project=project, lane=lane, chosen_model=ALPHA, bound_model=ALPHA)


@pytest.fixture
def during_the_call(monkeypatch):
    """Has something happen after the model was asked, and before its answer is stored."""

    def arrange(event):
        events = [event]

        def read_later(text):
            while events:
                events.pop()()
            return read_answer(text)

        monkeypatch.setattr(noting, "read_answer", read_later)

    return arrange


def found(call, query, kind="decision"):
    return {row["text"]: row["supersededBy"] for row in call("cto.searchMemory", query=query, kinds=[kind])["rows"]}


def test_a_conversation_is_one_call_after_a_wait_and_is_paid_for(call, converse, run, model, project):
    converse(FIRST["quote"], "SECRET ANSWER")
    due_at = NotingJob.objects.get().due_at
    converse(SECOND["quote"])
    noting.note_decisions(str(project.id))
    assert (NotingJob.objects.get().due_at, model.requests) == (due_at, [])
    assert due_at > timezone.now() + timedelta(seconds=100)

    first, second = run(answer(FIRST, SECOND | {"replaces": "D1", "message": "M1"}))
    (request,) = model.requests
    assert "SECRET ANSWER" not in request.text
    assert (first.author, second.turn.text, second.replaces) == ("owner", SECOND["quote"], first)
    assert Spend.objects.filter(turn=None).count() == 1
    assert NotingJob.objects.get().due_at is None
    assert call("cto.listFacts")["facts"] == []


def test_a_replaced_note_its_message_and_its_lines_come_with_what_holds(call, project, thread, changed, model):
    assert f"N{changed[0].pk}" in model.requests[1].text
    flush(project.id, thread, "a test", routine=True)
    reindex(project.id)
    assert sorted(found(call, "deploy").values(), key=str) == [None, SECOND["statement"]]
    assert found(call, "ship", "message")[FIRST["quote"]] == SECOND["statement"]
    memory = call("cto.getMemory")
    assert (memory["threadState"].count("[Overruled"), memory["dailyLog"].count("[Overruled")) == (2, 1)
    assert [each["text"] for each in call("cto.listDecisions")["decisions"]] == [SECOND["statement"]]
    assert "has been overruled" in call("cto.keepDecision", decisionId=changed[0].pk)

    call("cto.dismissDecision", decisionId=changed[1].pk)
    assert list(found(call, "deploy").values()) == [None]
    assert "Overruled" not in str(call("cto.getMemory"))
    assert "Restore it first" in call("cto.keepDecision", decisionId=changed[1].pk)
    call("cto.dismissDecision", decisionId=changed[1].pk, dismissed=False)
    timeline = call("cto.getDecisionTimeline", topic="Tuesdays")
    assert ([each["state"] for each in timeline["entries"]], timeline["topics"]) == (
        ["overruled", "holds"],
        ["deploys"],
    )


def test_keeping_corrects_the_replaced_fact_and_a_later_correction_overrules_the_note(call, converse, run):
    fact_id = call("cto.saveMemory", fact=FIRST["statement"])["id"]
    converse(SECOND["quote"])
    (note,) = run(answer(SECOND | {"replaces": f"F{fact_id}"}))
    assert call("cto.listDecisions")["decisions"][0]["corrects"] == call("cto.listFacts")["facts"][0]["text"]

    assert call("cto.keepDecision", decisionId=note.pk)["revision"]
    assert call("cto.keepDecision", decisionId=note.pk) == {"revision": None}
    assert [(each["id"], each["text"]) for each in call("cto.listFacts")["facts"]] == [(fact_id, SECOND["statement"])]
    assert [each["state"] for each in call("cto.getDecisionTimeline")["entries"]] == ["overruled", "kept"]
    call("cto.correctFact", factId=fact_id, text="We deploy on Fridays.")
    assert list(found(call, "deploy").values()) == ["We deploy on Fridays."]


def test_a_fact_that_is_corrected_after_a_note_replaced_it_wins(call, converse, run):
    fact_id = call("cto.saveMemory", fact=FIRST["statement"])["id"]
    converse(SECOND["quote"])
    (note,) = run(answer(SECOND | {"replaces": f"F{fact_id}"}))
    call("cto.correctFact", factId=fact_id, text="We deploy on Fridays.")
    assert "We deploy on Fridays." in call("cto.keepDecision", decisionId=note.pk)
    assert "no such noted decision" in call("cto.keepDecision", decisionId=note.pk + 1)


@pytest.mark.parametrize(
    "message",
    [
        "Look:\n```\n{}\n```",
        "Look:\n~~~\n{}",
        "Look: ```{}```",
        "Look:\n\n    {}",
        "Look:\n- > {}",
        "Look:\n> They wrote:\n{}",
        "Look:\nERROR {}",
        TASK.format(identifier="ENG-1", instructions="Be quick.", quoted='"{}"'),
        "Look at nothing.",
    ],
)
def test_only_a_persons_own_words_are_read_or_quoted(converse, run, model, message):
    converse(message.format(FIRST["quote"]), FIRST["quote"])
    assert run(answer(FIRST)) == []
    assert "Tuesdays" not in model.requests[0].text


def test_of_a_task_from_an_issue_only_the_instructions_are_a_persons():
    assert own_words(TASK.format(identifier="ENG-1", instructions="Be quick.", quoted="{}")) == ["Be quick."]


@pytest.mark.parametrize("change", [{"origin": queue.SCHEDULED}, {"refused": True}, {"status": "cancelled"}])
def test_no_call_is_made_for_what_no_person_said(converse, run, model, change):
    converse(FIRST["quote"])
    Turn.objects.update(**change)
    assert (run(answer(FIRST)), model.requests, UnnotedTurn.objects.count()) == ([], [], 0)


def test_a_personal_chat_is_never_read(owner):
    chat = Session.objects.create(surface="personal", owner=owner, chosen_model=ALPHA, bound_model=ALPHA)
    PersonalChat.objects.create(session=chat)
    take_turn(chat.pk, owner, FIRST["quote"])
    assert not UnnotedTurn.objects.exists()


@pytest.mark.parametrize(
    ("text", "count", "is_complete"),
    [
        (f"Here:\n```json\n{answer(FIRST)}\n```", 1, True),
        (f"<think>{answer()}</think>{json.dumps([FIRST])}", 1, True),
        (answer(FIRST, 7, {"quote": "x", "statement": None}), 1, True),
        (answer(FIRST, SECOND)[:-30], 1, False),
        ("[" * 50_000, 0, False),
        ("A short summary.", 0, False),
    ],
    ids=["fenced", "bare list", "bad items", "cut off", "nested", "prose"],
)
def test_an_answer_is_read_as_far_as_it_goes(text, count, is_complete):
    read = read_answer(text)
    assert (len(read.proposals), read.is_complete) == (count, is_complete)


def test_an_answer_that_was_cut_off_is_asked_for_again_and_nothing_is_noted_twice(converse, run):
    converse(f"{FIRST['quote']} {SECOND['quote']}")
    assert len(run(answer(FIRST, SECOND)[:-30])) == 1
    first, second = run(answer(FIRST | {"statement": "Deploys are on Tuesdays."}, SECOND | {"replaces": "D1"}))
    assert second.replaces == first


@pytest.mark.parametrize(
    "reply", ["Junk.", Reply(error=(400, {"error": {"message": "No."}})), Reply(["[", "]"], delay=5)]
)
def test_a_failing_call_is_tried_three_times(converse, run, model, monkeypatch, reply):
    if getattr(reply, "delay", 0):
        monkeypatch.setattr(noting, "PATIENCE_SECONDS", 0.5)
    converse(FIRST["quote"])
    for tries in (1, 2, 3):
        assert (run(reply), UnnotedTurn.objects.get().tries) == ([], tries)
    run(reply)
    assert len(model.requests) <= 3
    assert (NotingJob.objects.get().due_at, UnnotedTurn.objects.count()) == (None, 0)


def test_messages_wait_for_a_cap_to_lift_and_for_a_model(call, converse, run, model, monkeypatch):
    converse(FIRST["quote"])
    Spend.objects.update(input_tokens=10)
    assert not isinstance(call("usage.setCap", period="day", tokens=1), str)
    assert run(answer(FIRST)) == []
    call("usage.setCap", period="day")
    with monkeypatch.context() as patch:
        patch.delenv("ADE_LOCAL_BASE_URL")
        assert (run(answer(FIRST)), model.requests, UnnotedTurn.objects.get().tries) == ([], [], 0)
    assert len(run(answer(FIRST))) == 1


def test_the_switch_stops_all_calls(call, converse, run, model):
    call("cto.updateIdentity", patch={"memoryPolicy": {"noteDecisions": False}})
    converse(FIRST["quote"])
    assert (run(answer(FIRST)), model.requests, UnnotedTurn.objects.count()) == ([], [], 0)


def test_long_messages_are_read_in_parts_that_fit_the_window(converse, run, model):
    for number in range(3):
        converse(f"Part {number}. " + "Bells ring. " * 1500)
    run(answer())
    assert ["Part 2" in request.text for request in model.requests] == [False, False, True]


def test_a_turn_that_ends_during_the_call_is_read_too(converse, run, during_the_call):
    converse(FIRST["quote"])
    during_the_call(lambda: converse(SECOND["quote"]))
    assert len(run(answer(FIRST, SECOND))) == 1
    assert NotingJob.objects.get().due_at is not None
    assert len(run(answer(SECOND))) == 2


def test_a_process_that_lost_its_claim_stores_nothing(converse, run, during_the_call):
    converse(FIRST["quote"])
    during_the_call(lambda: NotingJob.objects.update(claim=None, due_at=None))
    assert (run(answer(FIRST)), UnnotedTurn.objects.count()) == ([], 1)


def test_forgetting_takes_a_paraphrase_and_its_marks(call, changed):
    call("cto.forget", text="Make that")
    assert list(NotedDecision.objects.values_list("statement", "overruled_by")) == [(FIRST["statement"], "")]
    assert list(found(call, "deploy").values()) == [None]
    assert "Overruled" not in str(call("cto.getMemory"))


def test_forgetting_during_the_call_drops_its_answer(call, converse, run, during_the_call):
    converse(f"{FIRST['quote']} The code is zebra.")
    during_the_call(lambda: call("cto.forget", text="zebra"))
    assert run(answer(FIRST)) == []


def test_no_call_starts_while_something_is_being_forgotten(converse, run, model, project):
    converse(FIRST["quote"])
    with locks.exclusive(leases.pause_of(project.id)):
        assert (run(answer(FIRST)), model.requests) == ([], [])


@pytest.mark.parametrize("in_flight", [False, True])
def test_deleting_a_chat_deletes_its_notes(call, owner, plain_chat, run, during_the_call, in_flight):
    take_turn(plain_chat.pk, owner, FIRST["quote"])
    if in_flight:
        during_the_call(lambda: removal.delete(plain_chat, owner))
    assert len(run(answer(FIRST))) == (not in_flight)
    if not in_flight:
        removal.delete(plain_chat, owner)
    assert (NotedDecision.objects.count(), found(call, "deploy")) == (0, {})


def test_an_export_keeps_notes_and_undoing_the_import_takes_them_back(call, project, owner, changed):
    call("cto.keepDecision", decisionId=changed[1].pk)
    there = copy_of_memory(project, owner)
    assert found(there, "deploy") == found(call, "deploy")
    assert found(there, "ship", "history")[FIRST["quote"]] == SECOND["statement"]
    assert there("cto.getMemory")["dailyLog"] == call("cto.getMemory")["dailyLog"]
    assert [each["state"] for each in there("cto.getDecisionTimeline")["entries"]] == ["overruled", "kept"]
    there("cto.undoMemoryChange", revision=1)
    assert (found(there, "deploy"), NotedDecision.objects.count()) == ({}, 2)


def test_going_back_to_an_earlier_decision_lifts_its_marks(call, converse, run, changed):
    converse("Back to Tuesdays.")
    *_, latest = run(answer(FIRST | {"quote": "Back to Tuesdays.", "replaces": f"N{changed[1].pk}"}))
    assert [each["id"] for each in call("cto.listDecisions")["decisions"]] == [latest.pk]
    assert ["[Overruled" in line for line in call("cto.getMemory")["dailyLog"].splitlines()[2:]] == [False, True, False]


def test_a_message_in_another_chat_is_overruled_from_the_thread(call, project, owner, plain_chat, converse, run):
    take_turn(plain_chat.pk, owner, FIRST["quote"])
    (first,) = run(answer(FIRST))
    converse(SECOND["quote"])
    run(answer(SECOND | {"replaces": f"N{first.pk}"}))
    for each in (call, copy_of_memory(project, owner)):
        rows = each("cto.searchMemory", query="ship")["rows"]
        assert [row["supersededBy"] for row in rows if row["text"] == FIRST["quote"]] == [SECOND["statement"]]
