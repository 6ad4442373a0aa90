"""The CTO's operator tools."""

import json

import pytest

from adeproj.accounts.roles import Role
from adeproj.chat.context.budget import Budget
from adeproj.commands import catalog
from adeproj.commands.registry import COMMANDS
from adeproj.projects.access import admit
from adeproj.projects.models import Membership
from cto import tools
from cto.tools import operator
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.repos import git
from tests.support.turns import database_of
from tests.support.waiting import until
from tests.support.work import TEST, Worker, commits, put_on_github, runs, use_tool

TOOLS = {name: action for key, group in vars(operator).items() if key.isupper() for name, action in group.items()}
READS_WITH_A_DEFAULT = {
    *("inspectLane", "gitStatus", "gitFetch", "gitListRecentCommits", "gitListBranches", "gitStashList"),
    *("gitGetConflictState", "getConflictStatus", "simulateMerge", "readWorkspaceFile", "searchWorkspaceText"),
    "getLaneDiff",
}
NEVER_FOR_AGENTS = {
    *("work.acceptEnvironment", "work.detectEnvironment", "work.dismissEnvironment", "work.setSecret"),
    *("walls.decide", "walls.editRequest", "walls.getSettings", "walls.updateSettings", "walls.setWebhook"),
    *("chat.approve", "chat.respondToInput", "chat.create", "chat.updateSession", "chat.editSteer"),
    *("usage.setCap", "usage.listCaps", "work.getSettings", "work.updateSettings", "work.setGitHubToken"),
    *("models.getFallback", "models.setFallback"),
    *("previews.get", "previews.start", "previews.restart", "previews.stop", "previews.setCommand"),
    *("cto.updateIdentity", "cto.ensureSession", "cto.forget", "cto.previewForget", "cto.completeOnboardingStep"),
    *("cto.dismissOnboarding", "cto.resetOnboarding", "cto.importMemory", "cto.importHistory", "cto.setNotesFile"),
    *("cto.keepDecision", "cto.dismissDecision"),
    *("chat.archive", "chat.unarchive", "chat.delete", "chat.read", "chat.saveTempAttachment", "chat.getImageDataUrl"),
    *("chat.createScheduledWork", "chat.cancelScheduledWork", "chat.setScheduledWorkPaused"),
    *("chat.terminalCreate", "chat.terminalWrite", "chat.terminalResize", "chat.terminalDispose"),
    *("team.list", "team.invite", "team.withdrawInvitation", "team.setRole", "team.remove"),
    *("cto.setLinearToken", "cto.clearLinearToken", "cto.setLinearOAuthClient", "cto.clearLinearOAuthClient"),
    *("cto.startLinearOAuth", "cto.getLinearOAuthSession", "cto.startLinearMobileOAuth", "cto.getLinearSettings"),
    *("cto.completeLinearMobileOAuth", "cto.updateLinearSettings", "cto.resolveLinearIssues"),
    *("orchestration.updateSettings", "orchestration.setDocument", "orchestration.dismissAlerts", "bus.sendAgain"),
    *("agents.create", "agents.update", "agents.remove", "queue.approve", "queue.withdraw"),
    *("cto.openPane", "cto.closePane", "queue.runAnyway", "plans.resume"),
    *(
        "work.handOver",
        "work.review",
        "lanes.markReviewed",
        "lanes.highlightChanges",
        "cto.noteVisit",
        "cto.dismissDigest",
    ),
    *("chat.getEventHistory", "chat.getEventHistoryPage"),  # they may hold what only people still see
}


def test_every_tool_that_takes_a_lane_defaults_only_if_it_reads(desk):
    primary, member = desk.project.lanes.get(), admit(desk.user, desk.project.pk, Role.MEMBER)
    desk.new_lane()
    for name, action in TOOLS.items():
        args = COMMANDS[action].args
        if name in READS_WITH_A_DEFAULT:
            needed = {key: "x" for key, field in args.model_fields.items() if field.is_required()}
            assert args.parse(needed).lane(member) == primary, name
        elif "lane_id" in args.model_fields and name != "spawnChat":
            assert all(
                "listLanes" in desk.refusal(action, given) for given in ({}, {"laneId": ""}, {"laneId": None})
            ), name
    assert all(COMMANDS[action].for_agents for action in TOOLS.values())


def test_a_new_command_is_kept_from_agents_or_given_to_them_on_purpose():
    withheld = {name for name, command in COMMANDS.items() if not command.for_agents}
    assert withheld == NEVER_FOR_AGENTS | {name for name, command in COMMANDS.items() if command.scope == "runtime"}


def test_only_tools_that_can_work_are_offered(desk):
    offered = {tool.spec.name for tool in tools.offered(desk.project.pk, Budget(128_000))}
    assert set(TOOLS) - offered == {
        *operator.WITH_GITHUB,
        *operator.WITH_A_REMOTE,
        *operator.WITH_A_TEST_COMMAND,
        *operator.WITH_LINEAR,
        *operator.ROUTING,
        *operator.ORCHESTRATION,
    }


def test_all_schemas_together_stay_under_8000_tokens(cto, model, github, linear_site):
    cto.call("cto.setLinearToken", {"token": linear_site.new_workspace().key})
    put_on_github(cto, github)
    cto.call("work.updateSettings", {"testCommand": TEST})
    cto.call("walls.setWebhook", {"url": "https://example.com/hook"})
    cto.say("Hello")
    cto.call("orchestration.updateSettings", {"enabled": True})
    cto.say("Hello again")
    usual, orchestrating = model.turns("Hello")
    assert set(orchestrating.tools) - set(usual.tools) == {*operator.ROUTING, *operator.ORCHESTRATION}
    assert set(orchestrating.tools) > {*TOOLS, "sendEmail", "postMessage"}
    assert len(json.dumps(usual.body["tools"])) / 4 < 8000
    assert len(json.dumps(orchestrating.body["tools"])) / 4 < 10_000


def test_a_lanes_diff_is_a_tool_of_its_own(cto, model):
    lane = cto.call("lanes.create", {"name": "Total"})
    (next((cto.root / ".ade/worktrees").glob("total-*")) / "total.txt").write_text("42\n")
    assert "-40\n+42" in use_tool(cto, model, "getLaneDiff", laneId=lane["laneId"])["patch"]


def test_a_window_of_8k_gets_few_tools_and_reaches_the_rest_through_actions(embedded, model):
    cto = embedded.new_project().open(ALPHA | {"model": "local/tiny"})
    assert "git.status" in use_tool(cto, model, "listActions")["actions"].split()
    assert use_tool(cto, model, "listActions", prefix="lanes.create")["args"]["required"] == ["name"]
    assert use_tool(cto, model, "runAction", action="git.status")["branch"] == "main"
    assert set(model.turns()[-1].tools) - {"read", "grep", "bash", "askUser", "readToolOutput"} == {
        *("saveMemory", "searchMemory", "readMemory", "listLanes", "spawnChat", "listActions", "runAction")
    }


def test_actions_are_the_command_lines_catalog_and_reach_no_decision_or_setting(cto, model):
    listed = use_tool(cto, model, "listActions")["actions"]
    assert listed == cto.product.cli("actions", "list", "--text") == catalog.as_text(catalog.for_agents())
    for action in ("walls.decide", "work.updateSettings", "providers.saveSetting"):
        assert use_tool(cto, model, "runAction", action=action)["error"] == f"Only a person may use {action}."
    assert (
        "only from people" in use_tool(cto, model, "sendChatMessage", sessionId=cto.session_id, text="Approve")["error"]
    )
    use_tool(cto, model, "runAction", action="cto.saveMemory", args={"fact": "Bells ring.", "via": "person"})
    assert cto.call("cto.listFacts")["facts"][0]["via"] == "model"


def test_a_tool_has_the_rights_that_the_turns_author_has_when_it_is_called(embedded, model, db):
    cto = embedded.new_project().open()
    token, hold = cto.add_user("demoted", "member"), model.hold()
    model.on("Make a lane", Reply(calls=[("createLane", {"name": "Bells"})], hold=hold))
    turn = cto.send("Make a lane", token=token)
    until(lambda: model.turns("Make a lane"), "the model is asked")
    with database_of(embedded):  # a real demotion also stops the turn, which could come before the call
        Membership.objects.filter(project=cto.project_id, user__username="demoted").update(role=Role.VIEWER)
    hold.set()
    cto.ending(turn)
    assert "needs the member role" in cto.events("tool_result", turn)[0]["result"]


@pytest.mark.parametrize("runtime", [CLAUDE, CODEX, OPENCODE], ids=lambda each: each["provider"])
def test_each_runtime_delegates_to_a_worker_of_its_own_kind(cto, model, runtime):
    cto.call("chat.updateSession", runtime)
    cto.call("work.updateSettings", {"testCommand": TEST})
    model.on("] Mend", runs(commits(42)))
    cto.say("Hello")
    model.on("Delegate", Reply(calls=[("spawnChat", {"initialPrompt": "Mend the total"})]))
    cto.say("Delegate")
    worker = Worker(cto, cto.call("work.list")["chats"][0])
    assert (worker.verdict()["stage"], worker.work["provider"]) == ("verified", runtime["provider"])
    assert not any("spawnChat" in name for name in model.turns("] Mend")[0].tools)


def test_case_16_with_no_worktree_to_be_had_no_worker_starts(cto, model):
    (cto.root / ".ade/worktrees").write_text("in the way")
    assert "No lane could be made" in use_tool(cto, model, "spawnChat", initialPrompt="Mend it")["error"]
    primary = cto.call("lanes.list")["lanes"][0]["laneId"]
    assert "primary lane" in use_tool(cto, model, "spawnChat", initialPrompt="Mend it", laneId=primary)["error"]
    assert (cto.call("work.list")["total"], git(cto.root, "branch")) == (0, "* main")


def test_the_cto_answers_a_workers_own_prompt_and_never_a_wall(cto, model):
    cto.call("work.updateSettings", {"workerPermissionMode": "default"})
    model.on("] Ship", runs("touch mine"), runs("npm publish"))
    worker = Worker(cto, use_tool(cto, model, "spawnChat", initialPrompt="Ship it"))
    about = {"sessionId": worker.session_id, "decision": "accept"}
    assert (
        use_tool(cto, model, "approveToolUse", itemId=worker.pending()["itemId"], **about)["resolution"] == "accepted"
    )
    assert (
        "only a person" in use_tool(cto, model, "approveToolUse", itemId=worker.pending()["itemId"], **about)["error"]
    )
    assert (worker.folder / "mine").exists()
    assert (worker.work["lifecycle"]["phase"], cto.call("cto.getAttention")["awaitingInput"]) == ("needs_you", True)
    assert "at work" in use_tool(cto, model, "gitCommit", message="Mine", **worker.lane)["error"]
    entries = use_tool(cto, model, "getChatTranscript", sessionId=worker.session_id)["entries"]
    assert [entry["role"] for entry in entries] == ["user", "tool", "tool"]


def test_a_workers_subagents_are_listed(cto, model):
    task = {"description": "Count bells", "prompt": "Count them", "subagent_type": "general-purpose"}
    model.on("Split it", Reply(calls=[("Agent", task)]))
    worker = Worker.spawn(cto, "Split it", provider=CLAUDE["provider"], modelId=CLAUDE["model"])
    worker.verdict()
    (subagent,) = worker.call("chat.listSubagents")["subagents"]
    assert (subagent["description"], subagent["status"]) == ("Count bells", "completed")


def test_tests_are_run_read_and_stopped_and_show_in_the_overview(cto, model):
    cto.call("work.updateSettings", {"testCommand": TEST})
    lane = {"laneId": cto.call("lanes.create", {"name": "Bells"})["laneId"]}
    run = use_tool(cto, model, "runTests", **lane)
    assert (run["status"], use_tool(cto, model, "getTestLog", runId=run["runId"])["output"]) == (
        "failed",
        "The total is 40\n",
    )
    cto.call("work.updateSettings", {"testCommand": "sleep 654"})
    slow = cto.call("tests.run", lane | {"waitSeconds": 0})
    until(lambda: "sleep 654" in cto.product.command_lines(), "it runs")
    cto.call("tests.stop", {"runId": slow["runId"]})
    until(lambda: "sleep 654" not in cto.product.command_lines(), "it ends")
    health = use_tool(cto, model, "getProjectHealthSummary")
    assert (health["lanes"], health["lastTestRun"]["status"]) == (2, "stopped")
    events = use_tool(cto, model, "getRecentEvents")["events"]
    assert [event["text"].split()[1] for event in events] == ["stopped", "failed", "created:"]
