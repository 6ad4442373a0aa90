import asyncio

import pytest

from adeproj.chat import host, lifecycle, queue
from adeproj.chat.budget import Budget
from adeproj.chat.inputs import approvals
from adeproj.chat.writer import EventWriter, Stream
from adeproj.providers.events import ToolCall
from adeproj.providers.protocol import Effect
from adeproj.walls.judge import Attempt, judge
from cto.surface import CtoSurface


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        ("shop/src/new.py", "allow"),
        ("shop/src/../.ade/cto/MEMORY.md", "deny"),
        ("shop/shortcut/MEMORY.md", "deny"),
        ("shop/../elsewhere", "ask"),
        ("shop-2/file", "ask"),
        ("state/secret-key", "deny"),
    ],
)
def test_a_write_is_judged_by_where_it_really_lands(tmp_path, path, outcome):
    (mirror := tmp_path / "shop/.ade/cto").mkdir(parents=True)
    (tmp_path / "shop/shortcut").symlink_to(mirror)
    places = {"workspace": tmp_path / "shop", "read_only": (mirror,), "hidden": (tmp_path / "state",)}
    attempt = Attempt(tool="Write", args={}, effect=Effect("write", (tmp_path / path,)), **places)
    assert judge(attempt).outcome == outcome


@pytest.mark.django_db(transaction=True)  # the judge reads from another thread
def test_a_call_is_refused_if_the_judge_fails(thread, owner, monkeypatch):
    queue.send_message(thread.id, owner, "Go.")
    stream, budget = Stream(EventWriter(), lifecycle.claim(thread.id)), Budget(8192)
    turn_host = host.TurnHost(stream, on_cap_reached=pytest.fail)
    turn_host.briefing = CtoSurface().brief(thread, budget)
    call = ToolCall(tool="readMemory", args={})
    assert asyncio.run(turn_host.judge(call, Effect("server"))) is None
    monkeypatch.setattr(approvals, "judge", lambda attempt: 1 / 0)
    assert "refused" in asyncio.run(turn_host.judge(call, Effect("server"))).text
