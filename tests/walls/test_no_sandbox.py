"""With no sandbox, nothing runs unasked until an admin agrees."""

import subprocess

import pytest

from adeproj.core.errors import Forbidden
from adeproj.sandbox import probe
from adeproj.walls.judge import consent
from tests.support.dialects import shell, write_file
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.waiting import until


@pytest.fixture
def unconfined(new_product):
    return new_product(ADE_SANDBOX="off").start()


@pytest.mark.slow
@pytest.mark.parametrize("selection", [ALPHA, CLAUDE, CODEX, OPENCODE], ids=lambda selection: selection["provider"])
def test_a_single_user_is_asked_about_each_command_until_they_agree(unconfined, model, selection):
    chat = unconfined.new_project().new_chat(selection, permissionMode="full-auto")
    for command, decision in (("ls", "accept"), ("touch declined", "decline"), ("touch accepted", "accept")):
        model.on(f"Run {command}.", Reply(calls=[shell(command)]))
        turn = chat.send(f"Run {command}.")
        assert "There is no sandbox" in chat.pending()["description"]
        chat.decide(decision)
        assert chat.ending(turn) == "completed"
    unconfined.call("walls.setShellConsent", {"given": True})
    model.on("Go on", Reply(calls=[shell("touch agreed")]))
    chat.say("Go on.")
    assert sorted(path.name for path in chat.root.glob("[ad]*ed")) == ["accepted", "agreed"]


@pytest.mark.slow
def test_files_that_hold_or_run_something_need_a_yes_too_and_no_check_runs(unconfined, model):
    until(lambda: "There is no sandbox, so agents ask an admin" in unconfined.log.read_text(), "the start says so")
    chat = unconfined.new_project().new_chat(permissionMode="full-auto")
    (chat.root / ".env").write_text("BILLING=quartz-heron\n")
    model.on("Plain", Reply(calls=[write_file("notes.txt"), ("read", {"path": ".env"})]))
    assert [each["status"] for each in chat.events("tool_result", chat.say("Plain."))] == ["completed", "failed"]
    held = [write_file(".git/hooks/post-commit"), ("read", {"path": "~/.ssh/config"}), ("grep", {"pattern": "BILLING"})]
    for number, call in enumerate(held):
        model.on(f"Try {number}", Reply(calls=[call]))
        turn = chat.send(f"Try {number}.")
        chat.decide("decline")
        chat.ending(turn)
    chat.new_chat(CLAUDE, settingSources="project").say("Hello.", expect="failed")
    chat.call("work.acceptEnvironment", {"testCommand": f"touch {chat.root}/ran"})
    trial = until(lambda: (each := chat.call("work.getEnvironment"))["status"] != "trying" and each, "it ends")
    assert "until an admin allows it" in trial["cause"]
    assert not (chat.root / "ran").exists()


@pytest.mark.slow
def test_only_an_admin_can_allow_a_command_or_agree(unconfined, model):
    project = unconfined.new_project()
    colleague = project.add_user("colleague", "owner")
    chat, codex = (project.new_chat(each, permissionMode="full-auto") for each in (ALPHA, CODEX))
    model.on("Theirs", Reply(calls=[shell("touch theirs")]))
    assert "until an admin allows it" in chat.events("tool_result", chat.say("Theirs.", token=colleague))[0]["result"]
    codex.say("Hello.", token=colleague, expect="failed")
    model.on("The admin's", Reply(calls=[shell("touch admins")]))
    chat.send("The admin's.")
    yes = {"itemId": chat.pending()["itemId"], "decision": "accept"}
    assert "only an admin" in chat.refusal("chat.approve", yes, token=colleague)
    assert unconfined.post("walls.setShellConsent", {"given": True}, token=colleague).status_code == 403
    assert unconfined.call("walls.setShellConsent", {"given": True}) == {
        "level": "best-effort",
        "problem": "ADE_SANDBOX is set to off. Unset it, then restart the server.",
        "needsConsent": True,
        "consentBy": "owner",
    }


@pytest.mark.parametrize("provider", ["cursor", "droid", "pi"])
def test_a_runtime_that_may_not_ask_does_not_run(owner, monkeypatch, provider):
    monkeypatch.setattr(consent, "sandbox_problem", lambda: "There is none.")
    with pytest.raises(Forbidden, match="does not run"):
        consent.check_runtime(provider, owner)
    consent.set_consent(owner, given=True)
    consent.check_runtime(provider, owner)


def test_where_apparmor_forbids_namespaces_the_command_for_its_profile_is_given(tmp_path, monkeypatch):
    (bwrap := tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    )
    (sudo := tmp_path / "sudo").write_text('#!/bin/sh\nfor word; do echo "$word"; done')
    (switch := tmp_path / "switch").write_text("1\n")
    for program in (bwrap, sudo):
        program.chmod(0o700)
    monkeypatch.setattr(probe, "system_program", lambda name: str(bwrap))
    monkeypatch.setattr(probe, "APPARMOR_SWITCH", switch)
    command = probe.sandbox_problem.__wrapped__().split("`")[1]
    words = subprocess.check_output(["/bin/sh", "-c", command], env={"PATH": str(tmp_path)}, text=True).splitlines()
    assert words[3:] == [str(probe.APPARMOR_PROFILE), words[-1], "apparmor_parser", "-r", "/etc/apparmor.d/adeproj"]
    assert "userns," in probe.APPARMOR_PROFILE.read_text()
