"""Finding a user's sessions for one project, and turning them into messages to import."""

import json
import mmap
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from adeproj.core.text import storable
from cto.memory.transfer.sessions.checkouts import Checkouts
from cto.memory.transfer.sessions.claude_code import CLAUDE_CODE
from cto.memory.transfer.sessions.codex import CODEX
from cto.memory.transfer.sessions.transcript import Json, Program, Records, Said

PROGRAMS = {"claude": CLAUDE_CODE, "codex": CODEX}
LONGEST_PART = 1_000_000
"""The most that one imported message can hold."""
LINES_TO_RECOGNIZE = 1000


@dataclass
class Session:
    program: Program
    said: list[Said]

    def messages(self, user: str) -> Iterator[Json]:
        """Yield what was said as `cto.importHistory` takes it, with the person's words under the user's name."""
        for each in self.said:
            for start in range(0, len(each.text), LONGEST_PART):
                message = {
                    "id": f"{each.id}:{start}" if start else each.id,
                    "conversation": self.program.conversation(each.session),
                    "author": user if each.by_person else self.program.name,
                    "at": each.at.isoformat(),
                    "text": each.text[start : start + LONGEST_PART],
                }
                yield storable(message)


@dataclass
class Found:
    sessions: list[Session] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def folder_of(program: Program) -> Path:
    return Path(os.environ.get(program.variable) or Path.home() / program.usual_folder).expanduser()


def program_of(file: Path) -> Program | None:
    """Return the program whose transcript a file is, or None if it is other JSONL."""
    for record in islice(Records(file), LINES_TO_RECOGNIZE):
        if program := next((each for each in PROGRAMS.values() if each.wrote(record)), None):
            return program
        if "type" not in record or "text" in record or record["type"] == "adeproj-memory":
            break
    return None


def read_session(program: Program, records: Iterable[Json], within: Checkouts | None = None) -> Session:
    """Read a transcript. With `within`, keep only what a person and the program said in those checkouts."""
    said: dict[str, Said] = {}
    for each in program.read(records):
        if within is None or (within.hold(each.folder) and not each.scripted):
            said.setdefault(each.id, each)
    return Session(program, list(said.values()))


def find_sessions(checkouts: Checkouts) -> Found:
    """Return this account's sessions in the checkouts, the oldest first."""
    found = Found()
    for program in PROGRAMS.values():
        for file in sorted(file for pattern in program.patterns for file in folder_of(program).glob(pattern)):
            records = Records(file)
            try:
                session = read_session(program, records if _may_concern(file, checkouts) else (), checkouts)
            except OSError as error:
                found.problems.append(f"{file} can't be read: {error.strerror}.")
                continue
            if session.said:
                found.sessions.append(session)
                found.problems += [
                    f"{file}, line {line}: this is not JSON, and is left out." for line in records.damaged
                ]
    found.sessions = list(_without_repeats(found.sessions))
    return found


def _may_concern(file: Path, checkouts: Checkouts) -> bool:
    """Tell whether a checkout's name occurs in the file, which spares parsing most of other projects' sessions."""
    if not file.stat().st_size:
        return False
    names = {json.dumps(each.name, ensure_ascii=escape)[1:-1] for each in checkouts.folders for escape in (True, False)}
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(os.fsencode(name)) >= 0 for name in names)


def _without_repeats(sessions: list[Session]) -> Iterator[Session]:
    """Yield each session without what an earlier one has. A resumed session may begin with a copy of another."""
    seen: set[str] = set()
    for session in sorted(sessions, key=lambda each: (each.said[0].at, each.said[-1].at)):
        if new := [each for each in session.said if each.id not in seen]:
            seen.update(each.id for each in new)
            yield Session(session.program, new)
