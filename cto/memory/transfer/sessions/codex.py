"""Reading a transcript of Codex.

The words are taken from its events, which are what the person saw. Its response items repeat them among the context
that Codex and its hooks add.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from cto.memory.transfer.sessions.transcript import Json, Program, Said, table, texts_in, time_of

_BY_PERSON = {"user_message": True, "UserMessage": True, "agent_message": False, "AgentMessage": False}
_TIME_IN_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}(?=-7)")  # a UUID of version 7 begins with its time
_EDITORS_CONTEXT = re.compile(r"\A\s*# (?:Context from my IDE|Files mentioned by).*?## My request[^\n]*:", re.DOTALL)
_ADDED = ("<environment_context>", "<user_instructions>", "<turn_aborted>", "<user_shell_command>", "<hook_prompt")
_REPLAY_TAKES = timedelta(seconds=1)


def _wrote(record: Json) -> bool:
    return record.get("type") == "session_meta" and "id" in table(record, "payload")


def _read(records: Iterable[Json]) -> Iterator[Said]:
    rest = iter(records)
    first = next(filter(_wrote, rest), {})
    about = table(first, "payload")
    if not about or about.get("parent_thread_id") or "subagent" in table(about, "source"):
        return
    session = str(about["id"])
    folder = str(about.get("cwd", ""))
    at = started = time_of(first, datetime.now(UTC))
    turn = ""
    repeats: Counter[tuple[str, str]] = Counter()
    for record in rest:
        at = time_of(record, at)
        payload = table(record, "payload")
        turn = str(payload.get("turn_id") or turn)
        if record.get("type") == "turn_context":
            folder = str(payload.get("cwd") or folder)
        if record.get("type") != "event_msg":
            continue
        event = table(payload, "item") if payload.get("type") == "item_completed" else payload
        kind = str(event.get("type"))
        if kind not in _BY_PERSON or (about.get("forked_from_id") and _is_replay(turn, session, at - started)):
            continue
        if text := _words_of(event, by_person=_BY_PERSON[kind]):
            # Older events have no id. This one is the same in both forms of an event, should a file have both.
            digest = hashlib.sha256(ascii((session, _BY_PERSON[kind], text)).encode()).hexdigest()[:32]
            repeats[kind, digest] += 1
            key = f"codex:{digest}:{repeats[kind, digest]}"
            yield Said(key, session, _BY_PERSON[kind], at, text, folder, scripted=about.get("originator") == "adeproj")


def _words_of(event: Json, *, by_person: bool) -> str:
    text = "\n\n".join(texts_in(event.get("message") or event.get("content"))).strip()
    if not by_person:
        return text
    return "" if text.startswith(_ADDED) else _EDITORS_CONTEXT.sub("", text).strip()


def _is_replay(turn: str, fork: str, age: timedelta) -> bool:
    """Tell whether a fork copied a record from its parent. The copy bears the fork's time, but keeps its turn's id."""
    turn_began = _TIME_IN_ID.match(turn)
    fork_began = _TIME_IN_ID.match(fork)
    return turn_began[0] < fork_began[0] if turn_began and fork_began else age < _REPLAY_TAKES


CODEX = Program("Codex", "CODEX_HOME", ".codex", ("sessions/**/*.jsonl", "archived_sessions/**/*.jsonl"), _wrote, _read)
