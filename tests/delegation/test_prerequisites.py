"""Work that waits until other work has landed."""

import uuid

import pytest

from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import Worker, commits, decide, put_on_github, reports, runs

PASSES = [{"kind": "command", "command": "true"}]


def spawn(cto, model, title, command, *after):
    model.on(f"] Do {title}", runs(command))
    return Worker.spawn(cto, f"Do {title}", title=title, checks=PASSES, after=[each.session_id for each in after])


def land(cto, worker):
    assert worker.verdict()["stage"] == "verified"
    assert decide(cto, cto.call("lanes.land", worker.lane))["status"] == "sent"


def test_work_starts_from_all_that_it_waited_for_even_after_a_kill(new_product, model):
    product = new_product(ADE_LEASE_SECONDS="6").start()
    cto = product.new_project().open()
    cto.call("work.updateSettings", {"maxWorkers": 1, "setupCommand": "ls > $HOME/seen-by-setup"})
    schema = spawn(cto, model, "Schema", commits("table", "schema"))
    seed = spawn(cto, model, "Seed", commits("rows", "seed"))
    endpoint = spawn(
        cto, model, "Endpoint", commits("$(cat schema seed; grep seed ~/seen-by-setup)", "api"), schema, seed
    )
    assert spawn(cto, model, "Aside", commits("1", "aside")).verdict()["stage"] == "verified"
    land(cto, schema)
    product.kill()
    product.start()
    assert (endpoint.work["delegation"]["stage"], model.turns("] Do Endpoint")) == ("blocked", [])
    land(cto, seed)
    assert endpoint.verdict()["stage"] == "verified"
    assert (endpoint.folder / "api").read_text() == "table rows seed\n"
    assert [file["path"] for file in endpoint.proof()["diff"]["files"]] == ["api"]


def test_work_starts_from_a_squash_on_github(cto, model, github):
    repository = put_on_github(cto, github)
    repository.allow_only("squash")
    schema = spawn(cto, model, "Schema", commits("table", "schema"))
    endpoint = spawn(cto, model, "Endpoint", commits("$(cat schema)", "api"), schema)
    (cto.root / "mine").write_text("unpushed\n")
    git(cto.root, "add", "mine")
    git(cto.root, "commit", "-qm", "Make the local branch differ")
    land(cto, schema)
    assert endpoint.verdict()["stage"] == "verified"
    assert (endpoint.folder / "api").read_text() == "table\n"


def test_a_deleted_prerequisite_is_reported_and_a_person_can_start_the_work_anyway(cto, model):
    schema = spawn(cto, model, "Schema", commits("table", "schema"))
    endpoint = spawn(cto, model, "Endpoint", commits("1", "api"), schema)
    schema.verdict()
    circle = cto.product.post("work.spawn", schema.lane | {"after": [endpoint.session_id]}, projectId=cto.project_id)
    assert "has other work" in circle.json()["error"]["message"]
    decide(cto, cto.call("lanes.delete", schema.lane))
    (told,) = until(lambda: reports(cto, "plan").values(), "the CTO is told")
    assert "whose lane was deleted before it landed" in told
    assert endpoint.work["lifecycle"]["phase"] == "needs_you"
    again = cto.product.post("work.spawn", {"after": [schema.session_id]}, projectId=cto.project_id).json()
    assert "was deleted, so it can't land" in again["error"]["message"]
    cto.call("work.startNow", {"sessionId": endpoint.session_id})
    assert (endpoint.verdict()["stage"], endpoint.work["delegation"]["problem"]) == ("verified", None)


@pytest.mark.parametrize("after", [[str(uuid.uuid4())], ["schema"]])
def test_an_unknown_prerequisite_is_refused_before_a_lane_is_made(desk, after):
    assert desk.refusal("work.spawn", after=after, provider="api", modelId="local/alpha").startswith("after")
    assert desk.project.lanes.count() == 1
