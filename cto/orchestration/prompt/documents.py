"""The owner's context documents."""

import re
from uuid import UUID

from adeproj.chat.context.budget import Budget
from adeproj.core.errors import Conflict
from adeproj.core.masking.patterns import mask
from adeproj.core.text import clip, one_line, size
from adeproj.projects.access import Member
from cto.memory.compaction.fitting import start_of
from cto.orchestration import setup
from cto.orchestration.models import Document
from cto.orchestration.prompt.allowances import room_for

Kind = Document.Kind
CUT = "(The rest does not fit. The action orchestration.getDocuments has all of it.)"
SUMMARIZED = "(A summary. The action orchestration.getDocuments has all of it.)"
_BLOCK = re.compile(r"\n\s*\n|\n(?=\s*(?:#|[-*+] |\d+[.)] ))")
_FIRST_SENTENCE = re.compile(r".{12,}?(?:[.!?](?=\s)|[\u3002\uff01\uff1f])|.+")


def texts_of(project_id: UUID) -> dict[str, str]:
    return dict(Document.objects.filter(project=project_id).values_list("kind", "text"))


def save(owner: Member, kind: Kind, text: str, *, based_on: str | None) -> None:
    setup.require(owner)
    if based_on not in (None, texts_of(owner.project.pk).get(kind, "")):
        raise Conflict("Someone else has changed this document since you opened it. Copy your text, and reload.")
    text = mask("\n".join(text.removeprefix("\ufeff").strip().splitlines()))
    Document.objects.update_or_create(project=owner.project, kind=kind, defaults={"text": text})


def fitted(kind: str, text: str, budget: Budget) -> str:
    room = room_for(kind, budget)
    return _summary(text, room) if kind == Kind.CHARTER else start_of(text, room, CUT)


def hard_rules(project_id: UUID, budget: Budget) -> str:
    """For every agent, since they bind all."""
    text = texts_of(project_id).get(Kind.HARD_RULES) if setup.is_on(project_id) else ""
    return f"Hard rules:\n{start_of(text, room_for(Kind.HARD_RULES, budget), '(More do not fit.)')}" if text else ""


def _summary(text: str, room: int) -> str:
    """Its headings, and the first sentence of each paragraph and list item. So the end is not all that is lost."""
    if size(text) <= room:
        return text
    blocks = _BLOCK.split(re.sub(r"(?m)^(#.*)$", r"\1\n", text))
    lines = [found[0] for block in blocks if (found := _FIRST_SENTENCE.match(one_line(block)))]
    room -= size(SUMMARIZED) + 1
    if size("\n".join(lines)) > room:
        lines = [clip(line, max(room // len(lines) - 1, 60)) for line in lines]
    return "\n".join([clip("\n".join(lines), room), SUMMARIZED])
