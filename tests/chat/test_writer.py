"""When a stream's events are committed."""

import asyncio
from types import SimpleNamespace

import pytest

from adeproj.chat.running import writer
from adeproj.core.background import beat as beats
from adeproj.providers.events import Text, ToolCall


@pytest.fixture
def commits(monkeypatch):
    """What each commit holds, during a beat that never ends."""
    made = []

    def commit(work):
        made.append([getattr(entry, "text", entry.type) for _, entries in work for entry in entries])
        return [None] * len(work)

    monkeypatch.setattr(writer, "_commit", commit)
    monkeypatch.setattr(writer, "beat", beats.Beat())
    monkeypatch.setattr(beats, "SECONDS", 1e12)
    return made


def test_only_a_resting_streams_deltas_wait_and_nothing_waits_behind_them(commits):
    async def stream_some():
        stream = writer.Stream(writer.EventWriter(), None)
        stream.put(Text(item_id="a", text="One"))
        await stream.settled.wait()
        for text in (" two", " three"):
            stream.put(Text(item_id="a", text=text))
            await asyncio.sleep(0.01)
        assert commits == [["One"]]
        stream.put(ToolCall(tool="ls", args={}))
        await stream.settled.wait()
        stream.put(Text(item_id="b", text="Four"))
        await stream.flush()

    asyncio.run(stream_some())
    assert commits == [["One"], [" two three", "tool_call"], ["Four"]]


def test_a_rest_grows_with_the_number_of_streams_and_shrinks_again(monkeypatch):
    clock, beat, rests = SimpleNamespace(monotonic=lambda: now), beats.Beat(), []
    monkeypatch.setattr(beats, "time", clock)
    for now, count in ((1.001, 1), (2.001, 20), (3.001, 500), (9.001, 1)):
        for stream in [object() for _ in range(count)]:
            beat.count(stream)
        rests.append(beat.end_of_rest() - now)
    assert rests == pytest.approx([0.024, 0.074, 0.124, 0.024])
