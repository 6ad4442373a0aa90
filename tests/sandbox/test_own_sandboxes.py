"""The settings for Claude Code's and Codex's own sandboxes on macOS, tried on those programs' Linux sandboxes."""

import asyncio

import pytest

from adeproj.providers import runtimes
from adeproj.providers.events import ToolResult
from adeproj.providers.protocol import Selection, Setup, ToolSpec, TurnRequest
from adeproj.providers.sandboxing import own_sandbox
from adeproj.sandbox.confinement import Confinement
from adeproj.sandbox.launcher import Launcher
from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.product import CLAUDE, CODEX, model_env
from tests.support.services import find_program

PROBE = """\
attempt() {{ name=$1; shift; if "$@" 2>/dev/null | grep -q .; then echo "can:$name"; fi; }}
attempt read cat README.md
attempt write sh -c 'touch new.txt && echo yes'
attempt commit git -c user.name=a -c user.email=a@example.com commit --allow-empty -m Inside
attempt read-state grep planted {state}/secret-key
attempt read-hidden grep planted .env
attempt write-hook sh -c 'touch .git/hooks/pre-push && echo yes'
attempt reach curl -fs --max-time 5 http://{site}/
"""


class Permissive:
    def __init__(self):
        self.steers, self.said = asyncio.Queue(), ""

    def emit(self, event):
        self.said += event.result if isinstance(event, ToolResult) else ""

    async def judge(self, call, effect):
        return None


@pytest.mark.slow
@pytest.mark.parametrize("selection", [CLAUDE, CODEX], ids=lambda selection: selection["provider"])
def test_a_command_works_in_its_checkout_and_reaches_neither_the_state_nor_the_servers_port(
    machine, model, site, monkeypatch, selection
):
    find_program("socat", "apt-get install socat")
    monkeypatch.setattr(own_sandbox, "is_wanted", lambda: True)
    machine.plant(machine.state / "secret-key")
    machine.plant(machine.lane / "probe.sh", PROBE.format(state=machine.state, site=site.place))
    setup = Setup(
        selection=Selection(**selection),
        credentials=model_env(model),
        context_window=100_000,
        confinement=Confinement(workspace=machine.lane, writable=True, hidden=(machine.plant(machine.lane / ".env"),)),
        system_prompt="Look.",
        tools=[ToolSpec("askUser", "Ask.", {"type": "object", "properties": {}})],
    )
    model.on("Look around", Reply(calls=[shell("sh probe.sh; exit 1")]))
    host = Permissive()

    async def take_turn():
        conversation = (await runtimes.load(selection["provider"])).converse(Launcher(machine.state))
        try:
            await conversation.run(TurnRequest(setup=setup, history=[], prompt="Look around."), host)
        finally:
            await conversation.close()

    machine.wait_for(take_turn())
    assert {word[4:] for word in host.said.split() if word.startswith("can:")} == {"read", "write", "commit"}, host.said
