"""Work and chats start before the thread, on the first model in reach."""

import json

from tests.support.product import ALPHA, free_port
from tests.support.waiting import until
from tests.support.work import Worker, commits, runs


def model_of(project, session_id):
    summary = project.call("chat.getSummary", {"sessionId": session_id})
    return {"provider": summary["provider"], "model": summary["model"]}


def test_every_way_of_starting_takes_the_first_model_in_reach(new_product, model):
    product = new_product(models=False, ADE_LOCAL_BASE_URL=f"{model.address}/v1").start()
    project = product.new_project()
    model.on("Set the total", runs(commits(42)))
    worker = Worker.spawn(project, "Set the total.", checks=[{"kind": "command", "command": "grep 42 total.txt"}])
    assert worker.verdict()["stage"] == "verified"
    started = [
        worker.session_id,
        project.call("chat.create")["sessionId"],
        json.loads(product.cli("chat", "create", "--project", str(project.root)))["sessionId"],
    ]
    assert [model_of(project, each) for each in started] == [ALPHA] * 3


def test_a_model_that_was_chosen_is_never_swapped_for_another(new_product, model):
    project = new_product(models=False, ADE_LOCAL_BASE_URL=f"{model.address}/v1").start().new_project()
    chosen = {"provider": "api", "model": "openai/gpt-5.5"}
    project.call("cto.updateIdentity", {"patch": {"modelPreferences": chosen}})
    assert "no OpenAI API key" in project.refusal("work.spawn")
    assert model_of(project, project.call("chat.create")["sessionId"]) == chosen
    assert "both a provider and a model" in project.refusal("chat.create", {"provider": "api"})


def test_a_local_address_that_does_not_answer_is_named(new_product):
    address = f"http://127.0.0.1:{free_port()}/v1"
    product = new_product(models=False, ADE_LOCAL_BASE_URL=address).start()
    project = product.new_project()
    causes = [
        project.refusal("work.spawn"),
        project.refusal("chat.create"),
        project.call("cto.getModelStatus")["problem"],
        product.run("chat", "create", "--personal").stderr,
        product.call("personalChats.modelCatalog")["localProblem"],
    ]
    project.session_id = project.call("cto.ensureSession")["sessionId"]
    project.send("Hello.")
    causes.append(until(lambda: project.events("error"), "the turn fails")[0]["message"])
    for cause in causes:
        assert f"does not answer at {address}" in cause
        assert "Claude" not in cause
    assert len(project.call("lanes.list")["lanes"]) == 1
