"""Chat Completions, Anthropic's Messages and OpenAI's Responses: how each answers, and what history it refuses."""

import json
import re
import uuid
from typing import ClassVar

from tests.support import dialects

SIGNATURE = "signed-by-messages"


class BrokenOff(Exception):
    """The stream goes no further."""


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:12]}"


def _calls(body, reply):
    return [(reply.call_id or _id("toolu"), dialects.native(body, name, args)) for name, args in reply.calls]


def _arguments(call, reply):
    return call.arguments[: len(call.arguments) // 2] if reply.fault or reply.finish == "length" else call.arguments


def _pairing_problem(call_ids, result_ids, issued=()):
    if bad := [i for i in call_ids if not re.fullmatch(r"[\w-]{1,40}", i) and i not in issued]:
        return f"invalid tool call id {bad[0]}"
    return None if sorted(call_ids) == sorted(result_ids) else "tool calls and results do not pair up"


class ChatCompletions:
    ERROR_FRAME: ClassVar = {"error": {"code": 502, "message": "Provider returned error"}}

    @staticmethod
    def problem(body):
        if SIGNATURE in json.dumps(body):
            return "unknown signature"
        calls = [call["id"] for message in body["messages"] for call in message.get("tool_calls") or []]
        return _pairing_problem(calls, [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"])

    @staticmethod
    def _head(body, kind, tokens):
        usage = {"prompt_tokens": tokens, "completion_tokens": 7, "total_tokens": tokens + 7}
        return {"id": _id("chatcmpl"), "object": kind, "created": 1, "model": body["model"]}, usage

    @classmethod
    def whole(cls, body, reply, tokens):
        head, usage = cls._head(body, "chat.completion", tokens)
        message = {"role": "assistant", "content": "".join(reply.deltas)}
        return head | {"usage": usage, "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}

    @classmethod
    def stream(cls, body, reply, tokens, deltas):
        head, usage = cls._head(body, "chat.completion.chunk", tokens)

        def chunk(finish_reason=None, **delta):
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

        if reply.thinking:
            yield chunk(reasoning_content=reply.thinking)
        for detail in reply.reasoning_details:
            yield chunk(reasoning=detail.get("text"), reasoning_details=[detail])
        for text in deltas:
            yield chunk(content=text)
        for tool_calls in reply.call_chunks:
            yield chunk(tool_calls=tool_calls)
        for index, (call_id, call) in enumerate(_calls(body, reply)):
            function = {"name": call.name, "arguments": _arguments(call, reply)}
            yield chunk(tool_calls=[{"index": index, "id": call_id, "type": "function", "function": function}])
        if reply.fault:
            raise BrokenOff
        usual = "tool_calls" if reply.calls else "stop"
        reason = {"length": "length", "refusal": "content_filter"}.get(reply.finish, usual)
        yield chunk(reason) | ({"usage": usage} if reply.reports_usage else {})


class Messages:
    ERROR_FRAME: ClassVar = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}

    @staticmethod
    def problem(body):
        blocks = [b for message in body["messages"] if isinstance(message["content"], list) for b in message["content"]]
        if any(block["type"] == "thinking" and block.get("signature") != SIGNATURE for block in blocks):
            return "invalid signature in a thinking block"
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        return _pairing_problem(calls, results, issued=["fn.lookup:0"])

    @staticmethod
    def whole(body, reply, tokens):
        return {
            "id": _id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [{"type": "text", "text": "".join(reply.deltas)}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": tokens, "output_tokens": 7},
        }

    @classmethod
    def stream(cls, body, reply, tokens, deltas):
        yield {
            "type": "message_start",
            "message": cls.whole(body, reply, tokens) | {"content": [], "stop_reason": None},
        }
        blocks = []
        if reply.thinking:
            thought = {"type": "thinking_delta", "thinking": reply.thinking}
            signed = {"type": "signature_delta", "signature": SIGNATURE}
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [thought, signed]))
        if reply.deltas:
            blocks.append(({"type": "text", "text": ""}, ({"type": "text_delta", "text": text} for text in deltas)))
        for call_id, call in _calls(body, reply):
            use = {"type": "tool_use", "id": call_id, "name": call.name, "input": {}}
            blocks.append((use, [{"type": "input_json_delta", "partial_json": _arguments(call, reply)}]))
        for index, (block, parts) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield from ({"type": "content_block_delta", "index": index, "delta": part} for part in parts)
            if reply.fault and block["type"] == "tool_use":
                raise BrokenOff
            yield {"type": "content_block_stop", "index": index}
        usual = "tool_use" if reply.calls else "end_turn"
        stop = {"stop_reason": {"length": "max_tokens", "refusal": "refusal"}.get(reply.finish, usual)}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 7}}
        yield {"type": "message_stop"}


class Responses:
    ERROR_FRAME: ClassVar = {
        "type": "response.failed",
        "response": {
            "id": "resp_failed",
            "status": "failed",
            "output": [],
            "error": {"code": "server_error", "message": "The model failed to generate a response."},
        },
    }

    @staticmethod
    def problem(body):
        def ids(ending):
            return [item["call_id"] for item in body["input"] if item.get("type", "").endswith(ending)]

        return _pairing_problem(ids("_call"), ids("_call_output"))

    @staticmethod
    def whole(body, reply, tokens):
        content = [{"type": "output_text", "text": "".join(reply.deltas), "annotations": []}]
        return {
            "id": _id("resp"),
            "object": "response",
            "created_at": 1,
            "model": body["model"],
            "status": "completed",
            "output": [{"type": "message", "id": _id("msg"), "role": "assistant", "content": content}],
            "usage": {"input_tokens": tokens, "output_tokens": 7, "total_tokens": tokens + 7},
        }

    @classmethod
    def stream(cls, body, reply, tokens, deltas):
        response = cls.whole(body, reply, tokens)
        yield {
            "type": "response.created",
            "response": response | {"output": [], "status": "in_progress", "usage": None},
        }
        (message,) = response["output"]
        if reply.deltas:
            yield {"type": "response.output_item.added", "output_index": 0, "item": message | {"content": []}}
        for text in deltas:
            place = {"item_id": message["id"], "output_index": 0, "content_index": 0}
            yield {"type": "response.output_text.delta", "delta": text, **place}
        if reply.deltas:
            yield {"type": "response.output_item.done", "output_index": 0, "item": message}
        for index, (call_id, call) in enumerate(_calls(body, reply)):
            kind, field = ("custom_tool_call", "input") if call.freeform else ("function_call", "arguments")
            item = {"type": kind, "id": _id("fc"), "call_id": call_id, "name": call.name, field: call.arguments}
            item |= {"namespace": call.namespace} if call.namespace else {}
            item[field] = _arguments(call, reply)
            yield {"type": "response.output_item.added", "output_index": index, "item": item}
            if reply.fault:
                raise BrokenOff
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        if reason := {"length": "max_output_tokens", "refusal": "content_filter"}.get(reply.finish):
            incomplete = {"status": "incomplete", "incomplete_details": {"reason": reason}}
            yield {"type": "response.incomplete", "response": response | incomplete}
        else:
            yield {"type": "response.completed", "response": response}


BY_PATH = {"/v1/chat/completions": ChatCompletions, "/v1/messages": Messages, "/v1/responses": Responses}
