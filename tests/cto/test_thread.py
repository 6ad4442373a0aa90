from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import IntegrityError

from adeproj.accounts.roles import Role
from adeproj.chat.models import Session
from adeproj.chat.running import lifecycle
from adeproj.chat.turns import queue
from adeproj.projects.access import admit
from cto import attention
from cto.models import Seat
from cto.thread.services import ensure_thread
from tests.support.model_server import Reply
from tests.support.product import ALPHA
from tests.support.repos import git


def openings(cto):
    cto.settle()
    return len({event["steerId"] for event in cto.events("user_message") if event["origin"] == "opening"})


def test_racing_callers_get_one_hidden_thread_and_one_opening_turn(product, model):
    cto = product.new_project()
    cto.call("cto.updateIdentity", {"patch": {"modelPreferences": ALPHA}})
    with ThreadPoolExecutor(8) as pool:
        (cto.session_id,) = set(pool.map(lambda _: cto.call("cto.ensureSession")["sessionId"], range(8)))
    assert openings(cto) == 1
    assert cto.call("chat.list") == {"sessions": []}
    (request,) = model.turns()
    assert "A web shop for bicycle parts." in request.system
    assert "Open the shop" in request.system
    assert git(cto.root, "status", "--porcelain") == ""


def test_the_database_refuses_a_second_thread(thread):
    thread.pk, thread._state.adding = None, True
    with pytest.raises(IntegrityError):
        thread.save()


def test_running_setup_again_repeats_the_opening_in_the_same_thread(cto):
    first = cto.session_id
    assert cto.call("cto.resetOnboarding") == {"completedSteps": [], "completedAt": None, "dismissedAt": None}
    assert (cto.open().session_id, openings(cto)) == (first, 2)


def test_the_opening_waits_for_a_model_and_survives_a_refused_key(new_product, model):
    product = new_product(models=False).start()
    cto = product.new_project()
    cto.session_id = cto.call("cto.ensureSession")["sessionId"]
    assert openings(cto) == 0
    assert "claude auth login" in cto.call("cto.getModelStatus")["problem"]
    assert all(offer["problem"] for offer in cto.call("chat.modelCatalog")["offers"])
    assert cto.events("error", cto.say("Hello?", expect="failed"))[0]["errorInfo"] == "model_not_ready"

    product.call("providers.saveSetting", {"name": "OPENAI_BASE_URL", "value": f"{model.address}/v1"})
    listed = product.call("providers.saveSetting", {"name": "OPENAI_API_KEY", "value": " dummy-saved-key\n"})
    refusal = Reply(error=(401, {"error": {"code": "invalid_api_key", "message": "no"}}))
    model.on("Introduce", *[refusal] * 50)  # Codex tries again by itself
    for expected in (1, 2, 2):
        assert cto.call("cto.ensureSession")["model"].startswith("openai/")
        assert openings(cto) == expected
        if expected == 1:
            model.reset()
    assert model.turns()[-1].headers["authorization"] == "Bearer dummy-saved-key"
    assert "dummy-saved-key" not in str(listed)
    assert not [file for file in product.home.rglob("*") if file.is_file() and b"dummy-saved-key" in file.read_bytes()]


def test_a_failed_opening_is_not_sent_again_once_people_are_talking(project, owner, thread, monkeypatch):
    def end_turn(status):
        lifecycle.finish(lifecycle.claim(thread.id), lifecycle.Outcome(status=status))

    def openings_after_a_visit():
        return ensure_thread(admit(owner, project.id, Role.MEMBER)).turns.filter(origin="opening").count()

    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    assert openings_after_a_visit() == 1
    end_turn("failed")
    queue.send_message(thread.id, owner, "Hello?")
    assert openings_after_a_visit() == 1
    end_turn("completed")
    assert openings_after_a_visit() == 1


def test_the_model_and_the_events_show_who_wrote_each_message(embedded, model):
    cto = embedded.new_project().open()
    cto.say("Use tabs.")
    model.on("Use spaces", Reply(calls=[("saveMemory", {"fact": "Spaces"})]))
    cto.say("Use spaces.", token=cto.add_user("teammate", "member"))
    said = [m["content"] for m in model.turns("Use spaces")[0].body["messages"] if m["role"] == "user"][1:]
    assert [text.partition(",")[0] for text in said] == ["[owner", "[teammate"]
    assert [event["author"] for event in cto.events("user_message")][1:] == ["owner", "teammate"]


def test_the_preview_is_what_is_sent_and_stays_the_same_between_turns(cto, model):
    cto.call("cto.saveMemory", {"fact": "Bells are free"})
    preview = cto.call("cto.previewSystemPrompt")["prompt"]
    cto.say("One.")
    cto.say("Two.")
    first, second = model.turns("One.")
    assert first.system == second.system == preview
    assert second.body["messages"][: len(first.body["messages"])] == first.body["messages"]


def test_the_model_reads_and_searches_what_it_saved(cto, model):
    calls = [
        ("saveMemory", {"fact": "Bells  are\nfree"}),
        ("searchMemory", {"query": "FREE bells"}),
        ("readMemory", {}),
    ]
    model.on("Remember", Reply(calls=calls))
    _, found, read = cto.events("tool_result", cto.say("Remember the bells."))
    assert '"quote": "Bells are free"' in found["result"]
    assert "- Bells are free" in read["result"]


def test_the_attention_probe_creates_nothing(project):
    assert attention.probe_attention(project.id).status == "idle"
    assert not Seat.objects.exists()
    assert not Session.objects.exists()


def test_a_failed_probe_is_unknown_and_never_idle(project, monkeypatch):
    monkeypatch.setattr(attention, "held_in", lambda project_id: 1 / 0)
    assert attention.probe_attention(project.id).status == "unknown"
