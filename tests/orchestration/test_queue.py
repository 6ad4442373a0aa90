"""The ledger and its clock. test_day.py has workers and verdicts."""

import shutil

import pytest

from adeproj.projects.lanes import reading, services
from cto.delegation.models import Delegation
from cto.orchestration.models import Alert
from tests.support.product import CLAUDE
from tests.support.repos import git

CHECKS = [{"kind": "command", "command": "true"}]


def approved(desk, instruction, **more):
    item = desk.call("queue.propose", {"instruction": instruction, "checks": CHECKS} | more)
    return desk.call("queue.approve", id=item["id"], revision=item["revision"])


def now(stage, item):
    stage.wait()
    return next(each for each in stage.call("queue.list")["items"] if each["id"] == item["id"])


def test_it_is_paused_at_first_and_then_takes_one_item_in_each_interval(stage):
    items = [approved(stage, text) for text in ("Email the customers about the delay.", "Look after the shop.")]
    unapproved = stage.call("queue.propose", instruction="Fix the typo in the README.")
    stage.wait(days=1)
    assert [now(stage, each)["status"] for each in items] == ["approved", "approved"]
    stage.call("orchestration.updateSettings", queuePaused=False)
    stage.wait()
    stage.wait(minutes=119)
    assert [now(stage, each)["status"] for each in items] == ["denied", "approved"]
    stage.wait(minutes=1)
    stage.wait(days=1)
    assert [now(stage, each)["status"] for each in (*items, unapproved)] == ["denied", "escalated", "proposed"]
    assert len(stage.alerts()) == 2
    assert 'The instruction says "email the customers"' in stage.alerts()[1]
    assert stage.call("work.list")["total"] == 0
    assert "Edit it" in stage.refusal("queue.approve", id=items[0]["id"], revision=1)
    assert "Only an escalated" in stage.refusal("queue.runAnyway", id=items[0]["id"], revision=1)
    stage.call("queue.runAnyway", id=items[1]["id"], revision=1)
    assert (now(stage, items[1])["attempts"], len(stage.alerts())) == (1, 1)


def test_an_approval_holds_for_the_words_that_were_read(stage):
    item = approved(stage, "Fix the typo in the README.")
    assert stage.call("queue.edit", id=item["id"], instruction=item["instruction"])["status"] == "approved"
    for change in ({"diagnosis": "It is off."}, {"checks": [{"kind": "command", "command": "false"}]}):
        edited = stage.call("queue.edit", change, id=item["id"])
        assert (edited["status"], edited["approvedBy"]) == ("proposed", None)
        assert "was edited since" in stage.refusal("queue.approve", id=item["id"], revision=item["revision"])
        item = stage.call("queue.approve", id=item["id"], revision=edited["revision"])


def test_an_agent_can_propose_but_not_approve_and_checks_are_screened(stage):
    stage.call("orchestration.updateSettings", enabled=True)
    item = (turn := stage.turn(stage.thread, "Queue it.")).use("proposeWork", instruction="Fix the parser.")
    asked = {"id": item["id"], "revision": 1}
    assert "Only a person" in turn.use("runAction", action="queue.approve", args=asked)["error"]
    assert "Nothing could verify" in stage.refusal("queue.approve", asked)
    pushing = [{"kind": "command", "command": "git push --force"}]
    assert "can't run unattended" in stage.refusal("queue.edit", id=item["id"], checks=pushing)


def test_an_item_whose_approver_has_left_is_parked(stage):
    stage.call("orchestration.updateSettings", enabled=True)
    item = approved(stage.teammate("member", "member"), "Fix the parser.")
    stage.call("team.remove", name="member")
    stage.call("orchestration.updateSettings", queuePaused=False)
    assert (now(stage, item)["status"], stage.call("work.list")["total"]) == ("parked", 0)


def test_a_worker_that_cannot_start_is_tried_with_backoff_in_one_lane_and_not_while_paused(stage):
    item = approved(stage, "Fix the parser.")
    stage.call("orchestration.updateSettings", queuePaused=False)
    assert (now(stage, item)["status"], now(stage, item)["attempts"]) == ("retrying", 1)
    stage.wait(minutes=14)
    assert now(stage, item)["attempts"] == 1
    stage.wait(minutes=1)
    stage.wait(minutes=29)
    assert now(stage, item)["attempts"] == 2
    stage.call("orchestration.updateSettings", queuePaused=True)
    stage.wait(days=1)
    assert (now(stage, item)["attempts"], Alert.objects.count()) == (2, 0)
    stage.call("orchestration.updateSettings", queuePaused=False)
    assert (now(stage, item)["status"], Alert.objects.count(), stage.project.lanes.count()) == ("parked", 1, 2)
    assert (stage.call("queue.withdraw", id=item["id"])["status"], stage.alerts()) == ("withdrawn", [])


@pytest.fixture(params=["running", "retrying"])
def taken(request, stage, monkeypatch):
    """An item that has its lane, and the next one. With no model, no worker can start."""
    if request.param == "running":
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-anthropic-key")
        stage.call("cto.updateIdentity", patch={"modelPreferences": CLAUDE | {"provider": "api"}})
    items = [approved(stage, text) for text in ("Fix the parser.", "Fix the typo in the README.")]
    stage.call("orchestration.updateSettings", queuePaused=False)
    assert now(stage, items[0])["status"] == request.param
    return *items, stage.project.lanes.get(is_primary=False)


@pytest.mark.parametrize("is_deleted", [True, False])
def test_an_item_whose_lane_is_gone_is_parked_and_holds_up_no_other(stage, taken, is_deleted):
    first, second, lane = taken
    if is_deleted:
        services.remove(lane)
    else:
        shutil.rmtree(lane.folder)
        for ref in reading.own_branches(lane):
            git(stage.root, "update-ref", "-d", ref)
    stage.wait(seconds=30)
    assert now(stage, first)["status"] == "parked"
    assert ["Its lane is gone" in alert for alert in stage.alerts()] == [True]
    assert not Delegation.objects.filter(for_queue=True).exists()
    stage.wait(hours=2)
    assert now(stage, second)["attempts"] == 1


def test_an_item_whose_lane_still_has_its_branch_goes_on(stage, taken):
    first, _, lane = taken
    status = now(stage, first)["status"]
    shutil.rmtree(lane.folder)
    stage.wait(seconds=30)
    assert (now(stage, first)["status"], stage.alerts()) == (status, [])
