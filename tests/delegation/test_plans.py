"""Plans on a running server."""

import pytest

from tests.delegation.desk import commit
from tests.support.model_server import Reply
from tests.support.plans import RunningPlan, held, let_it_land, task
from tests.support.product import CLAUDE, CODEX
from tests.support.repos import git
from tests.support.waiting import until
from tests.support.work import Worker, commits, decide, finds, reports, runs, use_tool

TESTS = "for test in test_*; do sh $test || exit 1; done"


@pytest.fixture
def cto(embedded, model):
    yield (cto := embedded.new_project().open())
    for plan in cto.call("plans.list", {"ended": 0})["plans"]:  # or its workers would take the next test's replies
        cto.call("plans.cancel", {"planId": plan["planId"]})


def script(model, **commands):
    for key, command in commands.items():
        model.on(f"] Do {key}.", runs(command))


def on(selection):
    return {"provider": selection["provider"], "modelId": selection["model"]}


def test_one_yes_takes_a_fork_a_conflict_a_finding_and_a_kill_to_a_green_main(new_product, model):
    product = new_product(ADE_LEASE_SECONDS="6").start()
    cto = product.new_project()
    commit(cto.root, test_a="true", notes="start")
    cto.open().call("work.updateSettings", {"testCommand": TESTS})
    cto.call("cto.saveMemory", {"fact": "Prices are integer cents, never floats."})
    tasks = [task("base"), task("left", "base", **on(CLAUDE)), task("right", "base", **on(CODEX))]
    tasks += [task("price", "left", "right"), task("docs", "price")]
    script(model, base=commits("1", "base"), left=commits("left", "notes"), right=commits("right", "notes"))
    script(model, price=commits("0.9", "price"))
    resolve = (
        "git rebase main; printf 'left\\nright\\n' > notes && git add notes && GIT_EDITOR=true git rebase --continue"
    )
    model.on("since it conflicts with main", runs(resolve))
    model.on_review("+0.9", finds("price", 1, "It is a float.", decision="Prices are integer cents, never floats."))
    model.on("A reviewer read", runs(commits("90", "price")))
    model.on("] Do docs.", Reply("Starting", hold=model.hold()))
    model.on("Your last turn was cut off", runs(commits("$(cat notes price)", "docs")))
    answer = use_tool(cto, model, "planWork", title="Checkout", tasks=tasks, budgetTokens=10**9)
    let_it_land(cto, answer)
    plan = RunningPlan(cto, answer)
    until(lambda: model.turns("] Do docs."), "the last task begins", 240)
    product.kill()
    product.start()
    plan.becomes("done")
    assert git(cto.root, "show", "main:docs") == "left right 90"
    assert len(cto.call("lanes.list")["lanes"]) == 6
    assert {each["kind"] for each in cto.call("walls.listRequests")["requests"] if each["decidedBy"]} == {"plan"}
    assert all(each["spent"]["inputTokens"] for each in plan.now["tasks"])


def test_a_failed_task_stops_only_what_depends_on_it_until_the_plan_is_mended(product, model):
    cto = product.new_project().open()
    cto.call("work.updateSettings", {"maxAttempts": 1})
    script(model, bad="true", free=commits("1", "free"), later=commits("$(cat bad)", "later"))
    plan = RunningPlan.start(cto, [task("bad"), task("later", "bad"), task("free")])
    first = plan.reaches(bad="failed", later="held_up", free="landed")
    (told,) = (text for text in reports(cto).values() if text.startswith("Failed"))
    assert f"the task bad of the plan {plan.id['planId']}, and holds up later" in told
    redo = cto.product.post("plans.propose", plan.id | {"tasks": [task("free")]}, projectId=cto.project_id).json()
    assert "The task free has landed" in redo["error"]["message"]
    until(lambda: cto.call("cto.getAttention")["count"] == 1, "the stuck plan waits for a person")
    outsider = Worker.spawn(cto, "Wait for it", after=[first["bad"]["sessionId"]])
    script(model, bad=commits("mended", "bad"))
    assert decide(cto, use_tool(cto, model, "planWork", **plan.id, tasks=[task("bad")]))["status"] == "sent"
    plan.becomes("done")
    assert "its plan has cancelled or replaced" in outsider.work["delegation"]["problem"]
    assert (cto.root / "later").read_text() == "mended\n"
    assert plan.tasks["free"]["sessionId"] == first["free"]["sessionId"]
    assert plan.now["spent"]["inputTokens"] > sum(each["spent"]["inputTokens"] for each in plan.now["tasks"])


def test_without_that_choice_each_landing_is_put_before_a_person(cto, model):
    script(model, one=commits("1", "one"), two=commits("2", "two"))
    plan = RunningPlan.start(cto, [task("one"), task("two", "one")], land_unasked=False)
    (card,) = until(lambda: held(cto, "land"), "a landing waits")
    plan.reaches(one="needs_yes", two="waiting")
    decide(cto, {"requestId": card["id"]})
    plan.reaches(one="landed", two="needs_yes")


def test_the_yes_does_not_cover_what_a_worker_is_told_later(cto, model):
    hold = model.hold()
    model.on("] Do one.", Reply("Thinking", hold=hold))
    model.on("] Also add a back door", runs(commits("1", "door")))
    plan = RunningPlan.start(cto, [task("one")])
    use_tool(cto, model, "sendChatMessage", sessionId=plan.worker("one").session_id, text="Also add a back door")
    hold.set()
    assert "was told more than the plan says" in plan.reaches(one="needs_yes")["one"]["reason"]
    assert not (cto.root / "door").exists()


def test_a_paused_plan_lands_and_starts_nothing_and_a_cancelled_one_stops_its_workers(cto, model):
    hold = model.hold()
    model.on("] Do one.", runs(commits("1", "one")), Reply("Done", hold=hold))
    model.on("] Do two.", Reply("Thinking", hold=model.hold()))
    plan = RunningPlan.start(cto, [task("one"), task("two", "one"), task("three", "two")])
    until(lambda: model.turns("] Do one."), "its worker begins")
    cto.call("plans.pause", plan.id)
    hold.set()
    assert "its plan is paused" in plan.reaches(one="needs_yes", two="waiting")["one"]["reason"]
    cto.call("plans.resume", plan.id)
    until(lambda: model.turns("] Do two."), "the second task begins")
    cto.call("plans.cancel", plan.id)
    plan.reaches(one="landed", two="cancelled", three="cancelled")
    assert plan.worker("two").work["delegation"]["stage"] == "stopped"


def test_a_worker_whose_checks_were_running_at_the_cancel_gets_no_further_turn(cto, model):
    script(model, one=commits("1", "one"))
    plan = RunningPlan.start(cto, [task("one", checks=[{"kind": "command", "command": "sleep 2; false"}])])
    (worker := plan.worker("one")).reaches("verifying")
    cto.call("plans.cancel", plan.id)
    assert (worker.verdict()["stage"], model.turns("failed the server's checks")) == ("failed", [])
    worker.send("Try once more.")
    until(lambda: model.turns("Try once more."), "a person can still write to it")
    worker.call("chat.interrupt")


def test_the_yes_does_not_cover_a_lane_in_which_a_terminal_was_opened(cto, model):
    hold = model.hold()
    model.on("] Do one.", runs(commits("1", "one")), Reply("Done", hold=hold))
    plan = RunningPlan.start(cto, [task("one")])
    use_tool(cto, model, "createTerminal", **plan.worker("one").lane, startupCommand="exit")
    hold.set()
    assert "a terminal was opened in its lane" in plan.reaches(one="needs_yes")["one"]["reason"]


def test_a_task_whose_words_were_forgotten_is_not_started(cto, model):
    script(model, one=commits("1", "one"))
    plan = RunningPlan.start(cto, [task("one"), task("two", "one", prompt="Call Ombrellino.")], land_unasked=False)
    (card,) = until(lambda: held(cto, "land"), "a landing waits")
    cto.call("cto.forget", {"text": "Ombrellino"})
    decide(cto, {"requestId": card["id"]})
    assert "were forgotten after the yes" in plan.reaches(two="failed")["two"]["reason"]


def test_a_plan_stops_at_its_budget_until_a_person_raises_it(cto, model):
    script(model, one=commits("1", "one"), two=commits("2", "two"))
    plan = RunningPlan.start(cto, [task("one"), task("two", "one")], budgetTokens=10)
    plan.becomes("over_budget")
    assert [each["state"] for each in plan.now["tasks"]] == ["landed", "waiting"]
    assert cto.call("cto.getAttention")["count"] == 1
    same = cto.product.post("plans.resume", plan.id, projectId=cto.project_id).json()
    assert "Give it a higher one" in same["error"]["message"]
    cto.call("plans.resume", plan.id | {"budgetTokens": 10**9})
    plan.becomes("done")


def test_sub_issues_and_their_blockers_become_a_plan(cto, model, linear_site):
    workspace = linear_site.new_workspace()
    cto.call("cto.setLinearToken", {"token": workspace.key})
    cto.call("work.updateSettings", {"testCommand": "true"})
    parent, elsewhere = workspace.add_issue("Gift cards", description="Sell them."), workspace.add_issue("Legal")
    table, shipped = (
        workspace.add_issue("Table", parent=parent),
        workspace.add_issue("Old", state="Shipped", parent=parent),
    )
    related = [("blocks", table), ("blocks", shipped), ("blocks", elsewhere), ("related", parent)]
    workspace.add_issue(
        "Form", parent=parent, inverseRelations={"nodes": [{"type": t, "issue": i} for t, i in related]}
    )
    answer = cto.call("plans.proposeFromIssue", {"issueId": "ENG-1", "budgetTokens": 10**9})
    (draft,) = held(cto, "plan")
    assert {each["key"]: each["after"] for each in draft["payload"]["tasks"]} == {"ENG-3": [], "ENG-5": ["ENG-3"]}
    assert draft["card"]["warnings"] == ["ENG-5 is blocked by ENG-2, for which this plan does not wait."]
    RunningPlan(cto, answer)
    (request, *_) = until(lambda: model.turns("the Linear issue ENG-3"), "the first worker begins")
    assert "Sell them." in request.conversation
    until(lambda: {key for key, _ in workspace.attachments} == {"ENG-3"}, "its lane is linked to the issue")
