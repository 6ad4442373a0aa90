import asyncio
import json

import pytest

from adeproj.chat import eventlog, queue
from adeproj.core.loop import in_db
from sync import frames, session_feed


@pytest.mark.django_db(transaction=True)
def test_case_12_a_client_whose_group_membership_lapsed_still_gets_everything(thread, owner, monkeypatch):
    """No hint arrives at all, and more is written than the feed keeps in memory."""
    monkeypatch.setattr(eventlog, "announce", lambda *args: None)
    monkeypatch.setattr(queue, "wake_worker", lambda *args, **kwargs: None)
    monkeypatch.setattr(session_feed, "RECENT_EVENTS", 8)

    async def watch():
        received = asyncio.Queue()
        request = frames.ChatSubscribe(session_id=thread.id)
        following = asyncio.create_task(session_feed.follow_session(request, None, received.put))
        await received.get()
        await in_db(lambda: [queue.send_message(thread.id, owner, "hello") for _ in range(50)])
        async with asyncio.timeout(30):
            sequences = [json.loads(await received.get())["payload"]["sequence"] for _ in range(50)]
        following.cancel()
        return sequences

    assert asyncio.run(watch()) == list(range(1, 51))
