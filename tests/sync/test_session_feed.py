import asyncio

import pytest
from django.db import transaction

from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.background.loop import in_db
from adeproj.providers.events import Text
from cto import seats
from cto.memory.facts import services as facts
from sync.feeds import project_feed, session_feed
from sync.protocol.from_client import ChatSubscribe


@pytest.mark.django_db(transaction=True)
def test_case_12_a_client_whose_group_membership_lapsed_still_gets_everything(thread, owner, monkeypatch):
    """No hint arrives at all, and more is written than the feed keeps in memory."""
    monkeypatch.setattr(eventlog, "announce", lambda *args: None)
    monkeypatch.setattr(queue, "wake_worker", lambda *args, **kwargs: None)
    monkeypatch.setattr(session_feed, "RECENT_EVENTS", 8)
    monkeypatch.setattr(session_feed.heads, "seconds", 0.05)

    async def watch():
        received = asyncio.Queue()
        request = ChatSubscribe(session_id=thread.id)
        following = asyncio.create_task(session_feed.follow_session(request, None, received.put))
        await received.get()
        await in_db(lambda: [queue.send_message(thread.id, owner, "hello") for _ in range(50)])
        async with asyncio.timeout(30):
            sequences = [(await received.get()).payload.sequence for _ in range(50)]
        following.cancel()
        return sequences

    assert asyncio.run(watch()) == list(range(1, 51))


@pytest.mark.django_db(transaction=True)
def test_case_12_a_stalled_client_holds_up_nobody_and_catches_up_from_the_database(thread, owner, monkeypatch):
    monkeypatch.setattr(queue, "wake_worker", lambda *args, **kwargs: None)
    queue.send_message(thread.id, owner, "Explain it.")
    last = 2 + session_feed.RECENT_EVENTS + 100

    @transaction.atomic
    def write(count):
        deltas = [Text(item_id="answer", text="word ")] * count
        eventlog.append(eventlog.lock_session(thread.id), thread.turns.get(), deltas)

    async def sequences(frames):
        return [(await frames.get()).payload.sequence for _ in range(last - 1)]

    async def watch():
        stalled, reading = asyncio.Queue(1), asyncio.Queue()  # a send to the first blocks while it is full
        request = ChatSubscribe(session_id=thread.id)
        tasks = [asyncio.create_task(session_feed.follow_session(request, None, to.put)) for to in (stalled, reading)]
        async with asyncio.timeout(30):
            await reading.get()
            while not stalled.full():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            await in_db(write, 1)
            second = await reading.get()
            reading.put_nowait(second)
            await in_db(write, last - 2)
            assert await sequences(reading) == list(range(2, last + 1))
            with session_feed.hub.watch(thread.id) as feed:
                assert feed.frames_after(2) is None
            await stalled.get()
            assert await sequences(stalled) == list(range(2, last + 1))
        for task in tasks:
            task.cancel()

    asyncio.run(watch())


@pytest.mark.django_db(transaction=True)
def test_a_change_whose_broadcast_is_lost_still_reaches_the_page(project, monkeypatch):
    monkeypatch.setattr(seats, "announce_project", lambda *args: None)
    monkeypatch.setattr(project_feed.poll, "seconds", 0.05)

    async def watch():
        received = asyncio.Queue()
        following = asyncio.create_task(project_feed.follow_project(project.id, lambda: True, received.put))
        async with asyncio.timeout(30):
            first = await received.get()
            await in_db(facts.save_fact, project.id, "Bells are free", seats.BY_SERVER)
            second = await received.get()
        following.cancel()
        return [frame.payload.frame_type for frame in (first, second)]

    assert asyncio.run(watch()) == ["cto_attention", "cto_changed"]
