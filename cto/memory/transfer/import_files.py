"""Reading a file to import. All of it is checked before any of it is sent."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from adeproj.core.decoding import decode
from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import LARGEST_IMPORT, MIB
from adeproj.core.text import storable
from adeproj.core.wire import Json
from cto.memory.transfer.notes_file import passages_of
from cto.memory.transfer.records import Message, Record

NOTES, HISTORY = (".md", ".markdown", ".mdc", ".txt"), (".jsonl", ".ndjson")
NAMES = {
    "id": ("id", "uuid"),
    "conversation": ("conversation", "sessionId", "channel"),
    "author": ("author", "user", "role"),
    "at": ("at", "timestamp", "created_at"),
    "text": ("text", "content"),
}
_RECORD: TypeAdapter[Record] = TypeAdapter(Record)


@dataclass
class Contents:
    messages: list[Message] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    is_notes: bool = False


def read(path: Path) -> Contents:
    if path.suffix.lower() not in NOTES + HISTORY:
        raise InvalidArgument(f"{path}: the name must end in .md for notes, or in .jsonl for history.")
    try:
        if path.stat().st_size > LARGEST_IMPORT:
            raise InvalidArgument(f"{path} is larger than {LARGEST_IMPORT // MIB} MiB. Split it, and import the parts.")
        text = storable(decode(path.read_bytes(), str(path)))
    except OSError as error:
        raise InvalidArgument(f"{path} can't be read: {error.strerror}.") from None
    defaults = {"conversation": path.name[:200], "at": datetime.fromtimestamp(path.stat().st_mtime, UTC)}
    if path.suffix.lower() in NOTES:
        passages = [Message.parse(defaults | {"id": _digest(each), "text": each}) for each in passages_of(text)]
        return Contents(passages, is_notes=True)
    contents = Contents()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                _read_line(storable(json.loads(line)), defaults, contents)
        except ValidationError as error:
            raise InvalidArgument(f"{path}, line {number}: {InvalidArgument.from_validation(error)}") from None
        except (ValueError, RecursionError):
            raise InvalidArgument(f"{path}, line {number}: this is not JSON. Each line must be one object.") from None
        except InvalidArgument as refusal:
            raise InvalidArgument(f"{path}, line {number}: {refusal}") from None
    return contents


def _read_line(line: Any, defaults: Json, contents: Contents) -> None:
    """A Claude Code transcript has the words under `message`, among lines of its own bookkeeping."""
    if not isinstance(line, dict):
        raise InvalidArgument("it needs `text` or `content`.")
    if line.get("type") == "adeproj-memory" or (contents.records and "type" in line):
        contents.records.append(_RECORD.validate_python(line))
        return
    line = line | line["message"] | {"id": line.get("uuid")} if isinstance(line.get("message"), dict) else line
    given = {ours: next((line[name] for name in names if name in line), None) for ours, names in NAMES.items()}
    if contents.records:  # only in an export do these names mean what we mean by them
        given |= {"superseded_by": line.get("supersededBy"), "withdrawn": line.get("withdrawn")}
    if any(name in line for name in NAMES["text"]):
        _add_message(given | {"text": _words_in(given["text"])}, defaults, contents)
    elif "type" not in line:
        raise InvalidArgument("it needs `text` or `content`.")


def _words_in(content: object) -> object:
    if isinstance(content, list):
        return "\n\n".join(str(block["text"]) for block in content if isinstance(block, dict) and "text" in block)
    return content or ""


def _add_message(line: Json, defaults: Json, contents: Contents) -> None:
    given = {name: line[name] for name in Message.model_fields if line.get(name) is not None}
    contents.messages.append(Message.parse({"id": _digest(json.dumps(given, sort_keys=True))} | defaults | given))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
