"""Reading a file to import. All of it is checked before any of it is sent."""

import hashlib
import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from adeproj.core.decoding import decode
from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import LARGEST_IMPORT, MIB
from adeproj.core.masking.patterns import mask
from adeproj.core.text import counted, storable
from adeproj.core.wire import Json
from cto.memory.transfer.notes_file import passages_of
from cto.memory.transfer.notes_imports import NOTES, Mention, mentions_in
from cto.memory.transfer.records import Message, Record
from cto.memory.transfer.sessions.finding import program_of, read_session
from cto.memory.transfer.sessions.transcript import Program, Records
from cto.memory.transfer.slack.messages import read_export

HISTORY = (".jsonl", ".ndjson")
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
    has_own_ids: bool = False
    """Slack or a coding agent made the ids. So a known id with other words is the same message, and no clash."""
    mentions: list[Mention] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What to tell the user about how it was read."""


def read_all(paths: Iterable[Path], user: str) -> list[tuple[Path, Contents]]:
    """Read the files that the user named, and those that they import with `@`. Each is read once."""
    named = {path.resolve(): (path, read(path, user)) for path in paths}
    files = dict(named)
    for path, contents in named.values():
        _follow_imports(path, contents, files)
    return list(files.values())


def read(path: Path, user: str = "user") -> Contents:
    """Read one file, or a Slack export's folder. In a coding agent's transcript, the person's words are `user`'s."""
    suffix = path.suffix.lower()
    with _reading(path):
        if suffix == ".zip" or path.is_dir():
            messages, remark = read_export(path)
            return Contents(messages, has_own_ids=True, remarks=[remark])
        if suffix in NOTES:
            return _read_notes(path)
        if suffix in HISTORY:
            program = program_of(path)
            return _read_transcript(path, program, user) if program else _read_history(path)
    raise InvalidArgument(f"{path}: the name must end in .md for notes, .jsonl for history, or .zip for Slack.")


def _follow_imports(named: Path, its_contents: Contents, files: dict[Path, tuple[Path, Contents]]) -> None:
    """Add what a file imports to `files`, the nearest first. Each importing file gets remarks about its imports."""
    folder = named.parent.resolve()
    waiting = deque([(its_contents, 1)])
    while waiting:
        contents, hops = waiting.popleft()
        for mention in contents.mentions:
            target = mention.target
            if obstacle := "it is in this import already" if target in files else mention.obstacle(folder, hops):
                contents.remarks.append(f"Skipped @{mention.written}: {obstacle}.")
                continue
            try:
                with _reading(target):
                    imported = _read_notes(target)
            except InvalidArgument as refusal:
                contents.remarks.append(f"Skipped @{mention.written}: {refusal}")
                continue
            contents.remarks.append(f"Followed @{mention.written}.")
            files[target] = (target, imported)
            waiting.append((imported, hops + 1))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Refuse a file that is too large, or that the block can't read."""
    try:
        if path.stat().st_size > LARGEST_IMPORT:
            is_zip = path.suffix.lower() == ".zip"
            advice = "Unpack it, and name the folder." if is_zip else "Split it, and import the parts."
            raise InvalidArgument(f"{path} is larger than {LARGEST_IMPORT // MIB} MiB. {advice}")
        yield
    except OSError as error:
        raise InvalidArgument(f"{path} can't be read: {error.strerror}.") from None


def _text_and_defaults(path: Path) -> tuple[str, Json]:
    defaults = {"conversation": path.name[:200], "at": datetime.fromtimestamp(path.stat().st_mtime, UTC)}
    return storable(decode(path.read_bytes(), str(path))), defaults


def _read_notes(path: Path) -> Contents:
    text, defaults = _text_and_defaults(path)
    masked = mask(text)  # while it is whole, since a key may span paragraphs
    passages = [Message.parse(defaults | {"id": _digest(each), "text": each}) for each in passages_of(masked)]
    return Contents(passages, is_notes=True, mentions=list(mentions_in(text, path)))


def _read_transcript(path: Path, program: Program, user: str) -> Contents:
    records = Records(path)
    session = read_session(program, records)
    if records.damaged:
        raise InvalidArgument(f"{path}, line {records.damaged[0]}: this is not JSON. Each line must be one object.")
    try:
        messages = [Message.parse(each) for each in session.messages(user)]
    except InvalidArgument as refusal:
        raise InvalidArgument(f"{path}: {refusal}") from None
    remark = f"Read {counted(len(messages), 'message')} between {user} and {program.name}."
    return Contents(messages, has_own_ids=True, remarks=[remark])


def _read_history(path: Path) -> Contents:
    text, defaults = _text_and_defaults(path)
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
    """Add one line to the contents. Some logs have the words under `message`, among lines of bookkeeping."""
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
