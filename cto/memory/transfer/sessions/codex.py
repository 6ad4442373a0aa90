"""Reading a transcript of Codex.

It has each message twice. Its events are what the person saw, so they are taken. Its response items also hold the
context that Codex adds, and serve only for a file that has no such events.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from cto.memory.transfer.sessions.transcript import Json, Program, Said, table, texts_in, time_of

_BY_PERSON = {
    **dict.fromkeys(("user_message", "UserMessage", "user"), True),
    **dict.fromkeys(("agent_message", "AgentMessage", "assistant"), False),
}
_TIME_IN_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")  # a UUID of version 7 begins with its time
_EDITORS_CONTEXT = re.compile(r"\A\s*# (?:Context from my IDE|Files mentioned by).*?## My request[^\n]*:", re.DOTALL)
_ADDED = re.compile(r"\s*(?:# AGENTS\.md instructions|<(?:\w+_context|\w+_instructions|turn_aborted|hook_prompt)\b)")
_ANY_TAG = re.compile(r"\s*</?\w")
_REPLAY_TAKES = timedelta(seconds=1)


def _wrote(record: Json) -> bool:
    return record.get("type") == "session_meta" and bool(table(record, "payload"))


def _read(records: Iterable[Json]) -> Iterator[Said]:
    rest = iter(records)
    first = next(filter(_wrote, rest), {})
    about = table(first, "payload")
    if about.get("parent_thread_id") or "subagent" in table(about, "source"):
        return
    session = str(about.get("id") or first.get("timestamp"))
    scripted = about.get("originator") == "adeproj"
    folder = str(about.get("cwd", ""))
    at = started = time_of(first, datetime.now(UTC))
    turn = ""
    repeats: Counter[tuple[str, str]] = Counter()
    streams: dict[str, list[Said]] = {}
    for record in rest:
        at = time_of(record, at)
        payload = table(record, "payload")
        turn = str(payload.get("turn_id") or turn)
        if record.get("type") == "turn_context":
            folder = str(payload.get("cwd") or folder)
        kind, texts = _message_in(record)
        if kind not in _BY_PERSON:
            continue
        stream = streams.setdefault(record["type"], [])
        by_person = _BY_PERSON[kind]
        text = "\n\n".join(_typed(texts) if by_person else texts).strip()
        if text and not (about.get("forked_from_id") and _is_replay(turn, session, at - started)):
            # Older records have no id. This one is the same for every form of a message.
            digest = hashlib.sha256(ascii((session, by_person, text)).encode()).hexdigest()[:32]
            repeats[kind, digest] += 1
            stream.append(
                Said(f"codex:{digest}:{repeats[kind, digest]}", session, by_person, at, text, folder, scripted)
            )
    yield from streams.get("event_msg", streams.get("response_item", []))


def _message_in(record: Json) -> tuple[str, list[str]]:
    """Return the kind of a record's message, and its texts."""
    payload = table(record, "payload")
    if record.get("type") == "event_msg":
        event = table(payload, "item") if payload.get("type") == "item_completed" else payload
        return str(event.get("type")), texts_in(event.get("message") or event.get("content"))
    if record.get("type") == "response_item":
        role = str(payload.get("role"))
        return role, [text for text in texts_in(payload.get("content")) if role != "user" or not _ANY_TAG.match(text)]
    return "", []


def _typed(texts: list[str]) -> list[str]:
    return [_EDITORS_CONTEXT.sub("", text) for text in texts if not _ADDED.match(text)]


def _is_replay(turn: str, fork: str, age: timedelta) -> bool:
    """Tell whether a fork copied a record from its parent. The copy bears the fork's time, but keeps its turn's id."""
    turn_began = _TIME_IN_ID.match(turn)
    fork_began = _TIME_IN_ID.match(fork)
    return turn_began[0] < fork_began[0] if turn_began and fork_began else age < _REPLAY_TAKES


CODEX = Program("Codex", "CODEX_HOME", ".codex", ("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl"), _wrote, _read)
