"""Reading a transcript of Claude Code."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from cto.memory.transfer.sessions.transcript import Json, Program, Said, table, texts_in, time_of

_LEFT_OUT = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage", "forkedFrom", "toolUseResult")
_PEOPLE = ("human", "cli")
_TAGS = (
    *(r"(?:local-)?command-\w+", r"bash-\w+", r"ide_\w+", r"[\w-]+-hook"),
    *("system-reminder", "task-notification", "teammate-message", "persisted-output"),
)
# Only at the start of a line, since a person may well mention such a tag.
_ADDED = re.compile(rf"^(?:[ \t]*<({'|'.join(_TAGS)})(?: [^<>]*)?>.*?(?:</\1>|\Z))+", re.DOTALL | re.MULTILINE)
_MARKS = re.compile(r"\A\[Request interrupted by user[^\]]*\]|</?user-memory-input>")


def _wrote(record: Json) -> bool:
    is_message = record.get("type") in ("user", "assistant") and "uuid" in record and bool(table(record, "message"))
    return "sessionId" in record and (is_message or record.get("type") == "queue-operation")


def _read(records: Iterable[Json]) -> Iterator[Said]:
    at = datetime.now(UTC)
    for record in records:
        at = time_of(record, at)
        if not record.get("uuid") or any(map(record.get, _LEFT_OUT)):
            continue
        by_person = record.get("type") != "assistant"
        texts = _typed(record) if by_person else _answered(record)
        if text := "\n\n".join(filter(str.strip, texts)):
            yield Said(
                id=str(record["uuid"]),  # as in every release, so that no message comes in twice
                session=str(record.get("sessionId", "")),
                by_person=by_person,
                at=at,
                text=text,
                folder=str(record.get("cwd", "")),
                scripted=str(record.get("entrypoint")).startswith("sdk-py"),
            )


def _answered(record: Json) -> list[str]:
    message = table(record, "message")
    return [] if message.get("model") == "<synthetic>" else texts_in(message.get("content"))


def _typed(record: Json) -> list[str]:
    """Return what the person typed, before a turn or during one, without what the program added to it."""
    attachment = table(record, "attachment")
    if record.get("type") == "user":
        source = record
        content = table(record, "message").get("content")
    elif attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
        source = attachment
        content = attachment.get("prompt")
    else:
        return []
    if source.get("isMeta") or table(source, "origin").get("kind", "human") not in _PEOPLE:
        return []
    return [_MARKS.sub("", _ADDED.sub("", text)).strip() for text in texts_in(content)]


CLAUDE_CODE = Program("Claude Code", "CLAUDE_CONFIG_DIR", ".claude", ("projects/*/*.jsonl",), _wrote, _read)
