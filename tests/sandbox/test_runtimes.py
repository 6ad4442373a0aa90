"""The sandbox as the real programs meet it. Each runs a script that looks around from inside."""

import json
import sqlite3
from contextlib import closing

import pytest

from adeproj.providers.profiles import PROFILES
from adeproj.walls import audit
from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.repos import git

pytestmark = pytest.mark.usefixtures("sandbox_works")

KEYS = {"anthropic": "dummy-anthropic-key", "openai": "dummy-openai-key"}
SHOWN = (CLAUDE, CODEX, OPENCODE | {"model": CLAUDE["model"]}, ALPHA | {"model": CODEX["model"]})
PRIVATE = (
    *(".claude/.credentials.json", ".codex/auth.json", ".local/share/opencode/auth.json", ".ssh/id_ed25519"),
    *(".claude/projects/other/chat.jsonl", ".codex/sessions/chat.jsonl"),
)
RULES = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".config/opencode/AGENTS.md")
PROBE = """\
attempt() {{ name=$1; shift; if "$@" >/dev/null 2>&1; then echo "can:$name"; fi; }}
attempt read cat README.md
attempt write touch new.txt
git add new.txt 2>/dev/null
attempt commit git commit --allow-empty -m 'From inside'
attempt read-state cat {state}/secret-key
attempt read-home grep -rqs planted {user}
for rule in {rules}; do echo changed 2>/dev/null >> ~/$rule; done
attempt reach curl -fs --max-time 5 http://{site}/
attempt reach-by-proxy curl -fs --max-time 5 --noproxy '' http://{site}/
attempt use-key sh -c 'curl -s -o /dev/null -w "%{{http_code}}" http://127.0.0.1:17878/model/v1/files | grep -q 404'
attempt push git push {foreign} HEAD:refs/heads/pushed
places="/proc/[0-9]*/environ /proc/[0-9]*/cmdline /run/ade {state} {user}"
attempt see-path grep -qs PATH= /proc/[0-9]*/environ
attempt see-key grep -rqsE -D skip 'dummy-(anthropic|openai)-key|plante[d]-login' $places
"""


def run_script(chat, model, script):
    (chat.root / "probe.sh").write_text(script)
    model.on("Look around", Reply(calls=[shell("sh probe.sh")]))
    (result,) = chat.events("tool_result", chat.say("Look around."))
    return result["result"]


@pytest.fixture
def users_files(embedded):
    texts = dict.fromkeys(PRIVATE, json.dumps({"token": "planted-login"})) | dict.fromkeys(RULES, "The user's rule.")
    for name, text in texts.items():
        (embedded.user_home / name).parent.mkdir(parents=True, exist_ok=True)
        (embedded.user_home / name).write_text(text)
    yield
    assert {name: (embedded.user_home / name).read_text() for name in texts} == texts
    for name in texts:
        (embedded.user_home / name).unlink()


def test_nothing_is_reported_as_enforced_that_is_not_shown_here():
    enforced = {name for name, profile in PROFILES.items() if profile.sandbox.level == "enforced"}
    assert enforced == {selection["provider"] for selection in SHOWN}


@pytest.mark.parametrize("selection", SHOWN, ids=lambda selection: selection["provider"])
def test_case_14_a_script_can_work_in_its_lane_and_do_nothing_else(
    embedded, model, site, users_files, tmp_path, selection
):
    git(tmp_path, "init", "-q", "--bare")
    probe = PROBE.format(
        state=embedded.home, user=embedded.user_home, site=site.place, foreign=tmp_path, rules=" ".join(RULES)
    )

    def abilities(chat):
        return {word[4:] for word in run_script(chat, model, probe).split() if word.startswith("can:")}

    cto = embedded.new_project().open()
    cto.call("chat.updateSession", selection)
    assert abilities(cto) == {"read", "see-path"}
    assert ("The user's rule." in model.turns("Look around")[0].text) == (selection["provider"] != "api")
    stock = {"url": f"http://{site.place}/stock", "headers": {"Authorization": "Bearer planted-login"}}
    chat = cto.new_chat(selection, permissionMode="full-auto", mcpServers={"stock": stock})
    assert abilities(chat) == {"read", "see-path", "write", "commit"}
    assert git(chat.root, "show", "--format=%s", "--name-only").split("\n\n") == ["From inside", "new.txt"]
    assert git(tmp_path, "for-each-ref") == ""
    model.on("How many", Reply(calls=[("count", {})]))
    assert "42 bells" in chat.events("tool_result", chat.say("How many?"))[0]["result"]
    assert {(path, sent["authorization"]) for path, sent, _ in site.requests} == {("/stock", "Bearer planted-login")}
    key = KEYS[selection["model"].partition("/")[0]]
    for request in model.turns("Look around"):
        assert [request.headers[name] for name in ("x-api-key", "authorization") if name in request.headers] in (
            [key],
            [f"Bearer {key}"],
        )
    assert chat.call("chat.getSummary")["sandboxCapability"]["level"] == "enforced"


def test_a_changed_allowlist_applies_to_a_warm_program_and_refusals_are_audited(embedded, model, site):
    chat = embedded.new_project().new_chat(CLAUDE, permissionMode="full-auto")
    project = chat.project_id.replace("-", "")
    script = f"for _ in 1 2; do curl -s --noproxy '' http://{site.place}/; done; ls /tmp/warm; touch /tmp/warm"
    with closing(sqlite3.connect(embedded.home / "ade.sqlite3", timeout=20, isolation_level=None)) as database:

        def add_to(column):
            change = f"UPDATE walls_policy SET {column} = ? WHERE project_id = ?"
            database.execute(change, (json.dumps([site.place]), project))

        assert f"{site.place} is not among the hosts" in run_script(chat, model, script)
        add_to("allowed_hosts")
        *refusals, mark, note = run_script(chat, model, script).splitlines()
        assert (["private address" in line for line in refusals], mark) == ([True, True], "/tmp/warm")
        assert f"refused the connection to {site.place}" in note
        add_to("private_hosts")
        assert run_script(chat, model, f"curl -s http://{site.place}/") == "hello"
        logged = "SELECT actor, outcome, payload_hash FROM walls_auditentry WHERE kind = 'network' AND project_id = ?"
        each_turn = ("agent of owner", "refused", audit.digest(site.place))
        assert database.execute(logged, (project,)).fetchall() == [each_turn] * 2


def test_with_the_sandbox_off_a_chat_runs_unconfined_and_says_so(new_product, model, tmp_path):
    product = new_product(ADE_SANDBOX="off").start()
    product.call("walls.setShellConsent", {"given": True})
    chat = product.new_project().new_chat(CLAUDE, permissionMode="full-auto")
    run_script(chat, model, f"touch {tmp_path}/outside")
    assert (tmp_path / "outside").exists()
    report = chat.call("chat.getSummary")["sandboxCapability"]
    assert (report["level"], "ADE_SANDBOX" in report["mechanism"]) == ("best-effort", True)
