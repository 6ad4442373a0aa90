"""A session's events for the sockets of this process: in order and without gaps, whatever the broker does."""

import asyncio
import copy
import time
from collections import deque
from collections.abc import Collection, Coroutine
from functools import partial
from typing import Any, NoReturn
from uuid import UUID

from django.utils import timezone

from adeproj.chat.models import Session
from adeproj.chat.sessions.services import summarize
from adeproj.chat.transcript import pager, topics
from adeproj.chat.transcript.events import Envelope
from adeproj.chat.transcript.markdown import render_answers, text_deltas
from adeproj.core.background.broadcast import listen
from adeproj.core.background.loop import in_db, repeat
from adeproj.core.wire import Json
from sync.feeds.hub import Feed, Hub
from sync.feeds.live_answer import LiveAnswer
from sync.feeds.poll import Poll
from sync.protocol.frames import Outgoing, Send
from sync.protocol.from_client import ChatSubscribe
from sync.protocol.from_server import ChatEvent, ChatRender, ChatSnapshot

HEAD_CHECK_SECONDS = 2
RENDER_SECONDS = 0.1
REST_PER_SECOND = 3
"""A long open block is rendered less often, so that it takes at most a quarter of the time."""
LIGHT_CHARACTERS = 1500
RECENT_EVENTS = 512
RECENT_ANSWERS = 16


class SessionFeed(Feed):
    def __init__(self, session_id: UUID) -> None:
        super().__init__()
        self.session_id = session_id
        self.head = -1
        self.answers: dict[str, LiveAnswer] = {}
        self.renders_wanted = False
        self._recent: deque[Outgoing] = deque(maxlen=RECENT_EVENTS)
        self._behind = asyncio.Event()
        self._flowing = False
        """Broadcasts have come without a gap since the last look, so the database has nothing more."""
        self._unrendered: list[Envelope] = []
        self._render_due = asyncio.Event()

    def duties(self) -> list[Coroutine[Any, Any, object]]:
        return [
            listen(topics.of_session(self.session_id), self._on_broadcast),
            *heads.duties(self.session_id, lambda head: (head or 0) <= self.head, self._behind, self._catch_up),
            repeat(self._render, 60, self._render_due),
        ]

    def begin_at(self, sequence: int) -> None:
        if self.head < 0:
            self.head = sequence
            self._behind.set()

    def frames_after(self, sequence: int) -> list[Outgoing] | None:
        """None if they are no longer in memory."""
        count = self.head - sequence
        return None if count > len(self._recent) else [self._recent[index] for index in range(-count, 0)]

    def _on_broadcast(self, message: Json) -> None:
        self._accept([Envelope.model_validate(item) for item in message["envelopes"]])
        self._flowing = not self._behind.is_set()

    async def _catch_up(self) -> None:
        flowing, self._flowing = self._flowing, False
        while not flowing and self.head >= 0 and (missed := await in_db(pager.page_after, self.session_id, self.head)):
            self._accept(missed)

    def _accept(self, envelopes: list[Envelope]) -> None:
        for envelope in envelopes:
            if self.head < 0 or envelope.sequence > self.head + 1:
                self._behind.set()
            elif envelope.sequence == self.head + 1:
                self.head = envelope.sequence
                if envelope.event["type"] == "transcript_erased":
                    self._recent.clear()
                    self.answers, self._unrendered = {}, []
                self._recent.append(Outgoing(ChatEvent(**dict(envelope))))
                if self.renders_wanted and envelope.event["type"] in ("text", "done"):
                    self._unrendered.append(envelope)
                    self._render_due.set()
        self.notify()

    async def _render(self) -> None:
        batch, self._unrendered = self._unrendered, []
        if batch:
            began = time.monotonic()
            work = partial(_rendered_with, self.session_id, self.answers, batch)
            answers = work() if self._is_light(batch) else await in_db(work)
            self.answers = dict(list(answers.items())[-RECENT_ANSWERS:])
            self.notify()
            took = time.monotonic() - began
            await asyncio.sleep(max(RENDER_SECONDS - took, REST_PER_SECOND * took))

    def _is_light(self, batch: list[Envelope]) -> bool:
        """A little more of known answers. Handing that to a thread would cost more than the rendering."""
        answers = [self.answers.get(each.event.get("itemId", "")) for each in batch]
        added = sum(len(each.event.get("text", "")) for each in batch)
        if any(mark in each.event.get("text", "") for each in batch for mark in ("```", "~~~")):
            return False  # colouring even a little code may take a lexer's whole start
        return all(each and not each.has_open_code and each.open_length + added < LIGHT_CHARACTERS for each in answers)


def _rendered_with(session_id: UUID, answers: dict[str, LiveAnswer], batch: list[Envelope]) -> dict[str, LiveAnswer]:
    """Works on copies, because sockets read the originals meanwhile."""
    touched: dict[str, LiveAnswer] = {}
    for envelope in (item for item in batch if item.event["type"] == "text"):
        item_id = envelope.event["itemId"]
        if item_id not in touched:
            known = answers.get(item_id)
            touched[item_id] = copy.copy(known) if known else _joined_late(session_id, envelope)
        touched[item_id].text += envelope.event["text"]
        touched[item_id].sequence = envelope.sequence
    ended = {item.event["turnId"] for item in batch if item.event["type"] == "done"}
    touched = {key: copy.copy(answer) for key, answer in answers.items() if answer.turn_id in ended} | touched
    for answer in touched.values():
        answer.render(final=answer.turn_id in ended)
    return answers | touched


def _joined_late(session_id: UUID, delta: Envelope) -> LiveAnswer:
    answer = LiveAnswer(delta.event["itemId"], delta.event["turnId"])
    earlier = text_deltas(session_id, [answer.item_id]).get(answer.item_id, [])
    answer.text = "".join(row.body["text"] for row in earlier if row.sequence < delta.sequence)
    return answer


def _read_heads(session_ids: Collection[UUID]) -> dict[UUID, int]:
    return dict(Session.objects.filter(pk__in=session_ids).values_list("pk", "last_sequence"))


heads = Poll(_read_heads, HEAD_CHECK_SECONDS)
hub = Hub(SessionFeed)


async def follow_session(request: ChatSubscribe, request_id: str | None, send: Send) -> NoReturn:
    """Send the snapshot, and then every later event. A socket that falls behind is served from the database."""
    session_id = request.session_id
    with hub.watch(session_id) as feed:
        feed.renders_wanted |= request.render
        shown = dict(feed.answers)  # the snapshot is newer than these
        cursor, head, snapshot = await in_db(_snapshot, request)
        feed.begin_at(head)
        await send(Outgoing(snapshot, request_id))
        closed_blocks: dict[str, int] = {}
        while True:
            changed = feed.changed
            while cursor < feed.head:
                recent = feed.frames_after(cursor)
                count, frames = (len(recent), recent) if recent else await in_db(_stored_frames, request, cursor)
                cursor += count
                for frame in frames:
                    await send(frame)
            for item_id, answer in feed.answers.items() if request.render else ():
                if shown.get(item_id) is not answer:
                    update = answer.since(0 if answer.final else closed_blocks.get(item_id, 0))
                    shown[item_id], closed_blocks[item_id] = answer, answer.closed
                    await send(Outgoing(ChatRender(session_id=session_id, **dict(update))))
            shown = {item_id: answer for item_id, answer in shown.items() if item_id in feed.answers}
            await changed.wait()


def _snapshot(request: ChatSubscribe) -> tuple[int, int, ChatSnapshot]:
    """The last sequence in the snapshot, the last in the session, and the snapshot."""
    session = Session.objects.get(pk=request.session_id)
    max_bytes, after = min(request.max_bytes, pager.PAGE_BYTES), request.after_sequence
    if after is None:
        events = pager.page_before(session.id, session.last_sequence + 1, max_bytes=max_bytes)
    else:
        events = pager.page_after(session.id, min(after, session.last_sequence), max_bytes=max_bytes)
    cursor = events[-1].sequence if events else session.last_sequence
    snapshot = ChatSnapshot(
        session_id=session.id,
        captured_at=timezone.now(),
        truncated=after is None and bool(events) and events[0].sequence > 1,
        events=events,
        session=summarize(session),
        rendered=render_answers(session.id, events) if request.render else [],
    )
    return cursor, session.last_sequence, snapshot


def _stored_frames(request: ChatSubscribe, after: int) -> tuple[int, list[Outgoing]]:
    events = pager.page_after(request.session_id, after)
    frames = [Outgoing(ChatEvent(**dict(envelope))) for envelope in events]
    for answer in render_answers(request.session_id, events) if request.render else ():
        frames.append(Outgoing(ChatRender(session_id=request.session_id, **dict(answer))))
    return len(events), frames
