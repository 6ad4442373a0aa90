import json

import pytest

from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.commands.dispatch import dispatch
from adeproj.providers.events import Text


@pytest.fixture
def read(thread, owner):
    def read(action, **args):
        request = {"projectId": str(thread.project_id), "args": {"sessionId": str(thread.id), **args}}
        return dispatch(owner, f"chat.{action}", request).body["result"]

    return read


def stream(thread, owner, deltas):
    turn = queue.send_message(thread.id, owner, "Go.")
    eventlog.append(eventlog.lock_session(thread.id), turn, [Text(item_id="answer", text=text) for text in deltas])


@pytest.mark.parametrize("delta", ["x", "é" * 900])
def test_pages_are_bounded_and_add_up_to_the_transcript(thread, owner, read, delta):
    stream(thread, owner, [delta] * 2500)
    pages = [read("getEventHistory")]
    while pages[-1]["hasMore"]:
        pages.append(read("getEventHistoryPage", beforeOffset=pages[-1]["startOffset"]))
    for page in pages:
        assert len(page["events"]) <= 1000
        assert len(json.dumps(page["events"], separators=(",", ":"), ensure_ascii=False).encode()) < 257 * 1024
    assert [e["sequence"] for page in reversed(pages) for e in page["events"]] == list(range(1, 2502))


def test_an_event_larger_than_the_page_is_still_reached(thread, owner, read):
    stream(thread, owner, ["x" * 5000])
    assert [e["sequence"] for e in read("getEventHistory", maxBytes=10)["events"]] == [2]


def test_an_answer_that_a_page_cuts_through_is_rendered_whole(thread, owner, read):
    stream(thread, owner, ["**bo", "ld**"])
    (answer,) = read("getEventHistory", maxEvents=1, render=True)["rendered"]
    assert (answer["text"], answer["blocks"]) == ("**bold**", ["<p><strong>bold</strong></p>\n"])
