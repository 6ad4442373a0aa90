"""Whether the CTO is asked to draft something, and the project's own ways of making it."""

import re
from pathlib import Path

from adeproj.chat.models import Session, Turn
from adeproj.chat.turns.queue import SCHEDULED
from adeproj.core.decoding import NotText, decode
from adeproj.core.text import shorten
from adeproj.projects.git import git
from adeproj.projects.models import Project
from adeproj.sandbox.filesystem import agent_files
from cto.orchestration.bus import causes

LARGEST_RUNBOOK = 2**20
MOST_RUNBOOKS = 50
_MAKE = r"(?:re)?(?:write|prepare|put together|generate|make|send|post|give|need|want)"
_WRITING = (
    r"e-?mail|message|post|report|announcement|notes|summary|letter|reply|newsletter|changelog|memo|proposal|digest|"
    r"(?:status|weekly|monthly|investor) update|post-?mortem"
)
_ASKS_FOR_A_DRAFT = re.compile(
    rf"\b(?:(?:re)?draft|reword|write[- ]up|announce|^e-?mail|^compose|{_MAKE}\b[^.?!\n]{{0,50}}?\b(?:{_WRITING})s?)\b",
    re.IGNORECASE,
)
_GENERATOR = r"(?:^|/)(?:scripts?|bin|tools|tasks|commands)/[^/]*(?:report|digest|changelog|release|summary)"
_RUNBOOK = re.compile(rf"(?:run|play)[-_]?books?(?![a-z])|{_GENERATOR}", re.IGNORECASE)


def is_under_way_in(chat: Session) -> bool:
    """By English cue words. For whatever they miss, the model has the tool prepareDraft."""
    running = chat.turns.filter(kind=Turn.Kind.MESSAGE, status=Turn.Status.RUNNING).first()
    asked = running and causes.first_of(running)
    return bool(asked and asked.origin in ("", SCHEDULED, causes.DELIVERY) and _ASKS_FOR_A_DRAFT.search(asked.text))


def runbooks_of(project: Project) -> list[str]:
    """Each file's path, and its first line of words."""
    root = Path(project.root)
    names = [name for name in git(root, "ls-files", "-z").split("\0") if _RUNBOOK.search(name)]
    return [shorten(f"{name}: {_title_of(_text_of(root, name))}".rstrip(": "), 200) for name in names[:MOST_RUNBOOKS]]


def _title_of(text: str) -> str:
    lines = (line.strip("#\"'/*- \t") for line in text.splitlines() if not line.startswith("#!"))
    return next((line for line in lines if line and line.isprintable()), "")


def _text_of(root: Path, name: str) -> str:
    """A link is passed over, since it may lead out of the repository."""
    try:
        return decode(agent_files.read(root, name, LARGEST_RUNBOOK) or b"", name, errors="replace")
    except NotText:
        return ""
