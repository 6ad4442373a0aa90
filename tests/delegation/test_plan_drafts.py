"""Proposing, editing and changing a plan. No worker starts here."""

import pytest

from adeproj.walls.models import Draft
from cto.delegation.models import Plan
from tests.support.plans import task
from tests.support.product import ALPHA, model_env


@pytest.fixture(autouse=True)
def has_a_model(desk, model, monkeypatch):
    for name, value in model_env(model).items():
        monkeypatch.setenv(name, value)
    desk.call("cto.updateIdentity", patch={"modelPreferences": ALPHA})


def plan_of(*tasks, **terms):
    return {"title": "Checkout", "tasks": list(tasks), "budgetTokens": 1000} | terms


def as_shown(answer):
    draft = Draft.objects.get(pk=answer["requestId"])
    return {"id": str(draft.pk), "payloadHash": draft.payload_hash}


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (
            plan_of(task("a", "c"), task("b", "a"), task("c", "b")),
            "wait for each other, so none could start: a → b → c → a",
        ),
        (plan_of(task("a", "a")), "wait for each other"),
        (plan_of(task("a", "z")), "comes after z, which is not in the plan"),
        (plan_of(task("a"), task("a")), "Two tasks have the key a"),
        (plan_of(), "tasks"),
        (plan_of(task("a"), title=None), "title"),
        (plan_of(task("a"), budgetTokens=None), "needs a budget"),
        (plan_of(task("a"), budgetTokens=None, budgetUsd=5), "the price of local/alpha is not known"),
        (plan_of(task("a", checks=[])), "Nothing could verify the task a"),
        (plan_of(task("a", checks=[{"kind": "command", "command": "git push --force"}])), "A check of the task a"),
        (plan_of(task("a", provider="nope")), "nope"),
    ],
)
def test_a_plan_that_could_not_run_is_refused_with_the_cause(desk, plan, cause):
    assert cause in desk.refusal("plans.propose", plan)
    assert not Draft.objects.exists()


def test_the_yes_is_to_the_plan_as_it_was_shown(desk):
    answer = desk.call("plans.propose", plan_of(task("a"), task("b", "a")))
    first = as_shown(answer)
    cycle = {"tasks": [task("a", "b"), task("b", "a")]}
    assert "wait for each other" in desk.refusal("walls.editRequest", first, changes=cycle)
    unpriced = {"budgetTokens": None, "budgetUsd": 5}
    assert "is not known" in desk.refusal("walls.editRequest", first, changes=unpriced)
    assert "can't be edited" in desk.refusal("walls.editRequest", first, changes={"baseBranch": "release"})
    desk.call("walls.editRequest", first, changes={"landUnasked": True, "tasks": [task("a", prompt="Do less.")]})
    assert "has changed since you read it" in desk.refusal("walls.decide", first, decision="approve")
    assert (Plan.objects.exists(), desk.project.lanes.count()) == (False, 1)
    desk.say_yes(answer)
    plan = desk.call("plans.get", planId=answer["requestId"])
    assert ([each["prompt"] for each in plan["definitions"]], plan["landUnasked"]) == (["Do less."], True)


def test_a_change_needs_a_yes_and_a_dropped_task_hands_its_prerequisites_on(desk):
    desk.say_yes(
        started := desk.call("plans.propose", plan_of(task("a"), task("b", "a"), task("c", "b"), task("d", "c")))
    )
    key = {"planId": started["requestId"]}
    earlier = desk.call("plans.propose", key, drop=["d"])
    change = desk.call("plans.propose", key, drop=["b", "c"], tasks=[task("e", "d")])
    assert "withdrawn" in desk.refusal("walls.decide", as_shown(earlier), decision="approve")
    assert len(desk.call("plans.get", key)["tasks"]) == 4
    desk.say_yes(change)
    assert {each["key"]: each["after"] for each in desk.call("plans.get", key)["tasks"]} == {
        "a": [],
        "d": ["a"],
        "e": ["d"],
    }
    late = desk.call("plans.propose", key, drop=["e"])
    desk.call("plans.cancel", key)
    assert "The plan is cancelled" in desk.refusal("walls.decide", as_shown(late), decision="approve")
