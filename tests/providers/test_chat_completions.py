"""Tool calls and reasoning, as servers other than OpenAI's stream them."""

import pytest

from tests.support.model_server import Reply

A, B = '{"path": "a.txt"}', '{"path": "b.txt"}'


def piece(arguments, name="read", **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


TWO_CALLS = {
    "both at index 0": [[piece(A, index=0, id="a")], [piece(B, index=0, id="b")]],
    "in one chunk": [[piece(A, index=0, id="a"), piece(B, index=0, id="b")]],
    "no index": [[piece(A, id="a")], [piece(B, id="b")]],
    "no id": [[piece(A, index=0)], [piece(B, index=0)]],
    "neither": [[piece(A)], [piece(B)]],
    "one id for both": [[piece(A, index=0, id="a")], [piece(B, index=0, id="a")]],
    "one id at two indexes": [[piece(A, index=0, id="a")], [piece(B, index=1, id="a")]],
    "in fragments at index 0": [
        *([piece("", index=0, id="a")], [piece(A[:5], None, index=0)], [piece(A[5:], None, index=0)]),
        *([piece("", index=0, id="b")], [piece(B[:5], None, index=0)], [piece(B[5:], None, index=0)]),
    ],
    "in fragments with no index": [[piece(A[:5], id="a")], [piece(A[5:], None)], [piece("")], [piece(B, None)]],
    "interleaved": [
        [piece(A[:5], index=0, id="a"), piece(B[:5], index=1, id="b")],
        [piece(A[5:], None, index=0), piece(B[5:], None, index=1)],
    ],
    "the name on every fragment": [[piece(A[:5], index=0, id="a")], [piece(A[5:], index=0)], [piece(B, index=1)]],
    "a new id on every fragment": [[piece(A[:5], index=0, id="a")], [piece(A[5:], None, index=0, id="b")], [piece(B)]],
    "sent again at the end": [[piece(A, index=0, id="a")], [piece(A, index=0, id="a")], [piece(B, index=1, id="b")]],
    "sent again with no id and other spaces": [[piece(A, id="a")], [piece(A.replace(" ", ""))], [piece(B, id="b")]],
    "empty braces first": [[piece("{}", index=0, id="a")], [piece(A, None, index=0)], [piece(B, index=1, id="b")]],
    "a name in pieces": [[piece("", "re", index=0, id="a")], [piece(A, "ad", index=0)], [piece(B, index=1, id="b")]],
    "arguments as an object": [
        [piece({"path": "a.txt"}, index=0, id="a")],
        [piece({"path": "b.txt"}, index=0, id="b")],
    ],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
def test_two_calls_stay_two(chat, model, shape):
    model.on("Read both", Reply(call_chunks=TWO_CALLS[shape]))
    calls = chat.events("tool_call", chat.say("Read both."))
    assert [(call["tool"], call["args"]["path"]) for call in calls] == [("read", "a.txt"), ("read", "b.txt")]
    messages = model.turns("Read both")[1].body["messages"]
    assert len({message["tool_call_id"] for message in messages if message["role"] == "tool"}) == 2


def test_reasoning_details_go_back_within_the_tool_loop_and_no_further(chat, model):
    text = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "c2VhbGVk", "id": "tool_1", "index": 0}
    pieces = [text | {"text": "I should "}, text | {"text": "look."}, text | {"signature": "abc"}, sealed]
    model.on("Look", Reply(calls=[("read", {"path": "README.md"})], reasoning_details=pieces))
    turn = chat.say("Look.")
    assert "".join(event["text"] for event in chat.events("reasoning", turn)) == "I should look."
    (answer,) = [message for message in model.turns("Look")[1].body["messages"] if message["role"] == "assistant"]
    assert answer["reasoning_details"] == [text | {"text": "I should look.", "signature": "abc"}, sealed]
    chat.say("Thanks.")
    assert "reasoning_details" not in model.turns("Thanks.")[0].text
