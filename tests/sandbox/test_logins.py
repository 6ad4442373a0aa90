"""A refreshed token must reach the user's real login, since the old one no longer works."""

import asyncio
import base64
import json
from pathlib import Path

from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection, Setup
from adeproj.sandbox.confinement import Confinement, Needs
from tests.support.product import CLAUDE, CODEX
from tests.support.waiting import until


def logged_in(machine, selection, **confinement):
    """Its program, and the sandbox that it gets when the server has no key."""
    runtime = machine.wait_for(runtimes.load(selection["provider"]))
    setup = Setup(
        selection=Selection(**selection),
        credentials={},
        context_window=8192,
        confinement=Confinement(workspace=machine.lane),
        system_prompt="",
    )
    return runtime.program(), machine.sandbox(runtime.needs(setup), **confinement)


def test_a_login_is_kept_in_step_both_ways_while_its_program_runs(machine):
    login = machine.plant(machine.user / ".tool/login", "1")
    sandbox = machine.sandbox(Needs(logins={".tool/login": login}))
    script = "cd ~/.tool; echo 2 > new; mv new login; until grep -q 3 login; do sleep 0.05; done; echo '{' > login"

    async def log_in_again():
        async with sandbox.running(Path("/bin/sh"), ["-c", script]) as process, asyncio.timeout(30):
            await asyncio.to_thread(until, lambda: login.read_text() == "2\n", "the refreshed token is saved")
            login.write_text("3")
            await process.wait()
        await sandbox.close()

    machine.wait_for(log_in_again())
    assert login.read_text() == "3"
    assert machine.succeeding(["ls ~/.tool/login"]) == []


def test_a_link_left_in_place_of_a_login_is_not_followed(machine):
    login, other = machine.plant(machine.user / "login", "1"), machine.plant(machine.user / "other", "2")
    machine.run(f"ln -sf {other} ~/login", sandbox := machine.sandbox(Needs(logins={"login": login})))
    assert machine.run("cat ~/login", sandbox) == "1"
    assert (login.read_text(), other.read_text()) == ("1", "2")


def test_what_claude_saves_reaches_the_users_real_login(machine, site):
    login = machine.plant(machine.user / ".claude/.credentials.json", "{}", 0o600)
    claude, sandbox = logged_in(machine, CLAUDE)
    env = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 MCP_CLIENT_SECRET=dummy-new"
    save_a_secret = f"mcp add --transport http --client-id shop --client-secret stock http://{site.place}/stock"
    said = machine.run(f"{env} {claude} {save_a_secret}", sandbox)
    machine.wait_for(sandbox.close())
    assert "dummy-new" in login.read_text(), said


def test_a_token_that_codex_refreshes_reaches_the_users_real_login(machine, site):
    expired = f"e30.{base64.urlsafe_b64encode(json.dumps({'exp': 1}).encode()).decode().rstrip('=')}.x"
    tokens = {"id_token": expired, "access_token": expired, "refresh_token": "dummy-old", "account_id": "one"}
    saved = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}
    login = machine.plant(machine.user / ".codex/auth.json", json.dumps(saved), 0o600)
    site.answer = json.dumps({"access_token": expired, "refresh_token": "dummy-new"}).encode()
    codex, sandbox = logged_in(machine, CODEX, urls=(url := f"http://{site.place}",))
    settings = (
        "analytics.enabled=false",
        "features.plugins=false",
        f"chatgpt_base_url={url}",
        f"openai_base_url={url}",
    )
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"id": 2, "method": "account/read", "params": {"refreshToken": True}},
    ]
    machine.plant(machine.lane / "requests", "".join(f"{json.dumps(request)}\n" for request in requests))
    until_answered = """for _ in $(seq 200); do grep -qs '"id":2' answers && break; sleep 0.05; done"""
    serve = f"CODEX_REFRESH_TOKEN_URL_OVERRIDE={url}/token {codex} app-server -c {' -c '.join(settings)}"
    said = machine.run(f"(cat requests; {until_answered}) | {serve} > answers; cat answers", sandbox)
    machine.wait_for(sandbox.close())
    assert "dummy-new" in login.read_text(), said
