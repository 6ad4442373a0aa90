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
    monkeypatch.setattr(beats, "SHORTEST_SECONDS", 1e6)
    monkeypatch.setattr(beats, "LONGEST_SECONDS", 1e6)
    return made


def test_only_a_beats_later_deltas_wait_and_nothing_waits_behind_them(commits):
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


def test_the_beat_slows_down_with_the_number_of_streams(monkeypatch):
    clock, beat, lengths = SimpleNamespace(monotonic=lambda: now), beats.Beat(), []
    monkeypatch.setattr(beats, "time", clock)
    for now, count in enumerate((1, 25, 500)):
        for stream in [object() for _ in range(count)]:
            beat.count(stream)
        lengths.append(beat.end() - now)
    assert lengths == pytest.approx([0.025, 0.05, 0.1])
