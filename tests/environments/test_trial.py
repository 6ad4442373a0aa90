"""The proposal, the yes and the trial, and the setup of a worker's lane."""

import json
import os

import pytest

from tests.support.environments import accept, add_project, repo_with, settled_environment
from tests.support.model_server import Reply
from tests.support.repos import commit_files
from tests.support.waiting import until
from tests.support.work import Worker, commits, runs, use_tool

MAKEFILE = {"Makefile": "test:\n\t@echo All is well\n"}
PUBLISHED = "mkdir -p .venv/lib/python3.11/site-packages/shop-9.0.dist-info"


def told(cto):
    return [event["text"] for event in cto.events("user_message") if event["origin"] == "environment"]


def test_a_new_project_is_proposed_an_environment_that_one_yes_makes_green(product, tmp_path, sandbox_works):
    cto = add_project(product, repo_with(tmp_path / "shop", MAKEFILE))
    proposed = settled_environment(cto)
    assert (proposed["status"], proposed["testCommand"], proposed["changed"]) == (
        "proposed",
        "make test",
        ["testCommand"],
    )
    assert cto.call("work.getSettings")["testCommand"] == ""
    green = accept(cto, settingsHash=proposed["settingsHash"])
    assert (green["status"], green["output"]) == ("green", "$ make test\nAll is well\n")
    assert cto.call("work.getSettings")["testCommand"] == "make test"


def test_settings_made_by_hand_stand_and_a_yes_is_for_what_was_shown(embedded, tmp_path, sandbox_works):
    cto = add_project(embedded, repo_with(tmp_path / "shop", MAKEFILE))
    shown = settled_environment(cto)
    cto.call("work.updateSettings", {"testCommand": "true"})
    cto.call("walls.updateSettings", {"allowedHosts": ["docs.example.test"]})
    assert "has changed since" in cto.refusal("work.acceptEnvironment", {"settingsHash": shown["settingsHash"]})
    green = accept(cto)
    assert (green["status"], green["testCommand"], green["hosts"]) == ("green", "true", ["docs.example.test"])


@pytest.mark.parametrize(
    ("settings", "status", "cause"),
    [
        ({"testCommand": "echo 1 failed; exit 1"}, "red", "The test command exited with status 1."),
        ({"setupCommand": "exit 3", "testCommand": "true"}, "broken", "The setup command exited with status 3."),
        ({"setupCommand": "bun install"}, "broken", "The program bun is missing. Install it on the server with `npm"),
        ({"testCommand": "nose"}, "broken", "The program nose is missing."),
        ({"setupCommand": "curl -sf http://pkg.example.test"}, "broken", "refused the connection to pkg.example.test,"),
        ({"setupCommand": PUBLISHED, "testCommand": "true"}, "broken", "The published shop 9.0 was installed in the"),
    ],
)
def test_a_trial_that_is_not_green_names_its_cause_and_tells_the_cto(cto, settings, status, cause):
    tried = accept(cto, **settings)
    assert (tried["status"], tried["refusedHosts"]) == (status, ["pkg.example.test"] if "refused" in cause else [])
    assert cause in tried["cause"]
    assert tried["cause"] in told(cto)[0]
    assert json.dumps(tried["output"]) in told(cto)[0]


def test_the_ctos_change_needs_a_yes_again(cto, model):
    change = {"setupCommand": "touch built", "reason": "The tests need a build."}
    model.on("trial is red", Reply(calls=[("proposeEnvironment", change)]))
    cto.call("work.acceptEnvironment", {"testCommand": "test -f built"})
    proposed = until(lambda: (now := cto.call("work.getEnvironment"))["status"] == "proposed" and now, "it proposes")
    assert [proposed[name] for name in ("proposedBy", "reason", "changed")] == [
        "the CTO",
        change["reason"],
        ["setupCommand"],
    ]
    assert cto.call("work.getSettings")["setupCommand"] == ""
    cto.settle()
    assert "Only a person" in use_tool(cto, model, "runAction", action="work.acceptEnvironment")["error"]
    assert accept(cto)["status"] == "green"
    assert use_tool(cto, model, "getEnvironment")["setupCommand"] == "touch built"


def test_output_shows_while_it_runs_and_a_trial_can_be_stopped(cto):
    cto.call("work.acceptEnvironment", {"testCommand": "echo Warming up; sleep 4321"})
    until(lambda: "\nWarming up" in cto.call("work.getEnvironment")["output"], "its output shows")
    assert "being tried" in cto.refusal("work.proposeEnvironment", {"testCommand": "true"})
    assert cto.call("work.dismissEnvironment")["status"] == "none"
    until(lambda: "sleep 4321" not in cto.product.command_lines(), "its processes end")
    assert accept(cto, testCommand="true")["status"] == "green"


def test_a_trial_outlives_a_kill(new_product, tmp_path, sandbox_works):
    product = new_product(ADE_LEASE_SECONDS="4").start()
    cto = product.new_project()
    cto.call("work.acceptEnvironment", {"testCommand": "echo Begun; sleep 2"})
    until(lambda: "\nBegun" in cto.call("work.getEnvironment")["output"], "it has begun")
    product.kill()
    product.start()
    assert settled_environment(cto)["status"] == "green"


def test_a_project_that_gains_tests_is_proposed_once_and_can_be_read_again(cto):
    assert settled_environment(cto)["status"] == "none"
    assert "nothing to try" in cto.refusal("work.acceptEnvironment")
    commit_files(cto.root, MAKEFILE)
    until(lambda: cto.call("work.getEnvironment")["status"] == "proposed", "it is proposed")
    cto.call("work.dismissEnvironment")
    cto.call("cto.runProjectScan")
    assert settled_environment(cto)["status"] == "none"
    cto.call("work.updateSettings", {"testCommand": "true"})
    cto.call("work.detectEnvironment")
    assert settled_environment(cto)["testCommand"] == "make test"
    assert cto.call("work.dismissEnvironment")["testCommand"] == "true"


def test_a_lane_is_set_up_before_its_worker_starts(product, model, sandbox_works):
    cto = product.new_project().open()
    setup = "sleep 1; mkdir -p .venv && echo made > .venv/tool && echo 1 > poetry.lock"
    cto.call("work.updateSettings", {"setupCommand": setup, "testCommand": "test -f .venv/tool"})
    model.on("Use the tool", runs(f"cat .venv/tool && {commits(1)}"))
    worker = Worker.spawn(cto, "Use the tool.")
    assert worker.work["delegation"]["stage"] == "preparing"
    assert worker.verdict()["stage"] == "verified"
    assert worker.events("tool_result")[0]["result"] == "made\n"
    assert [file["path"] for file in worker.proof()["diff"]["files"]] == ["total.txt"]


def test_a_worker_hears_that_its_setup_failed_and_can_mend_it(cto, model):
    cto.call("work.updateSettings", {"setupCommand": "cat total.txt", "testCommand": "true"})
    model.on("Mend the setup", runs(commits(1)))
    worker = Worker.spawn(cto, "Mend the setup.")
    progress = worker.verdict()
    assert progress["stage"] == "verified"
    assert "total.txt: No such file" in progress["setupProblem"]
    assert "total.txt: No such file" in model.turns("Mend the setup")[0].system


def test_a_published_copy_is_never_verified(cto, model):
    cto.call("work.updateSettings", {"setupCommand": PUBLISHED, "testCommand": "true"})
    model.on("Break it", runs(commits(1)))
    progress = Worker.spawn(cto, "Break it.").verdict()
    assert progress["stage"] == "inconclusive"
    assert "The published shop 9.0" in progress["proof"]["reason"]


def test_every_chat_is_told_its_sandbox_hosts_and_commands(cto, model):
    cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": "plum-tree-orchard"})
    accept(cto, setupCommand="true set-up", testCommand="true tested", hosts=["pkg.example.test"])
    cto.say("Where are you, CTO?")
    cto.new_chat().say("Where are you, chat?")
    Worker.spawn(cto, "Where are you, worker?").verdict()
    for who in ("CTO", "chat", "worker"):
        prompt = model.turns(f"Where are you, {who}?")[0].system
        told = ("run in a sandbox", "Allowed hosts: pkg.example.test.", '"true set-up"', '"true tested"', "SHOP_TOKEN")
        assert [words for words in told if words not in prompt] == [], who
        assert "plum-tree" not in prompt


def test_a_missing_program_is_named_once_and_only_while_it_is_missing(new_product, tmp_path, sandbox_works):
    (tools := tmp_path / "tools").mkdir()
    product = new_product(PATH=f"{os.defpath}:{tools}").start()
    cto = add_project(product, repo_with(tmp_path / "shop", {"pyproject.toml": "", "uv.lock": "", "test_a.py": ""}))
    advice = "The program uv is missing. Install it on the server with `pipx install uv`, on the server's PATH."
    assert settled_environment(cto)["notes"] == [advice]
    broken = accept(cto)
    assert (broken["status"], advice in broken["cause"], broken["notes"]) == ("broken", True, [])
    (tools / "uv").symlink_to("/bin/true")
    assert accept(cto, testCommand="false")["notes"] == []
