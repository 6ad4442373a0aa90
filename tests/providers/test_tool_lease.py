import asyncio

import httpx
import psutil
import pytest

from adeproj.providers.acp.tool_lease import leased
from adeproj.providers.protocol import ToolOutcome, ToolSpec
from tests.support.product import OPENCODE

TOOLS = [ToolSpec("count", "Counts.", {"type": "object"})]
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "count", "arguments": {}}}


async def count(name, args):
    return ToolOutcome("42 bells", succeeded=True)


async def call(url, authorization):
    async with httpx.AsyncClient(trust_env=False) as client:
        headers = {"Authorization": authorization, "Accept": "application/json, text/event-stream"}
        return await client.post(url, json=CALL, headers=headers)


def test_a_token_opens_its_own_lease_and_no_other():
    async def scenario():
        async with leased("ade", TOOLS, count) as mine, leased("ade", TOOLS, count) as theirs:
            assert "42 bells" in (await call(mine.url, mine.authorization)).text
            assert (await call(mine.url, theirs.authorization)).status_code == 401

    asyncio.run(scenario())


def test_a_lease_is_released_when_its_holder_is_cancelled():
    async def scenario():
        granted = asyncio.get_running_loop().create_future()

        async def hold():
            async with leased("ade", TOOLS, count) as lease:
                granted.set_result(lease)
                await asyncio.Event().wait()

        holder = asyncio.create_task(hold())
        lease = await granted
        holder.cancel()
        await asyncio.wait([holder])
        with pytest.raises(httpx.ConnectError):
            await call(lease.url, lease.authorization)

    asyncio.run(scenario())


def test_an_agent_that_crashes_loses_its_lease(embedded, model):
    def ports():
        sockets = psutil.Process(embedded.processes[0].pid).net_connections()
        return {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}

    before, chat = ports(), embedded.new_project().new_chat(OPENCODE)
    turn, _ = chat.begin(model)
    (lease,) = ports() - before
    (agent,) = [each for each in embedded.descendants() if "opencode" in each.name() and each.cwd() == str(chat.root)]
    agent.kill()
    assert chat.ending(turn) == "failed"
    assert "OpenCode stopped unexpectedly" in chat.events("error", turn)[0]["message"]
    assert lease not in ports()
