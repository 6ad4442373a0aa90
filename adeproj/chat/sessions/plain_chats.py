"""What chats that their creator sets up have in common, in a project or not."""

import json

from adeproj.accounts.models import User
from adeproj.chat.context import host_settings
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.permissions import PLAN_MODE
from adeproj.chat.context.project_prompt import ProjectPrompt
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions import services as sessions
from adeproj.chat.surfaces import Briefing
from adeproj.chat.turns import history, roster
from adeproj.core.markdown.plain_text import label_of, plain_text
from adeproj.core.text import clip, last_lines, shorten, size
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection

COMPACT_AT = 0.8
UNTITLED = "New chat"
LONGEST_TITLE = 60
MOST_RECAPPED = 200
RECAP = """

The start of this conversation is out of your sight, your own answers with it. searchChat finds any of it. You \
were told this there: first the opening message, and then the latest of the others, each perhaps cut short.
"""


def begin(session: Session, selection: Selection, settings: host_settings.HostSettings, creator: User) -> Session:
    session.chosen_model = session.bound_model = runtimes.checked(selection).dump()
    host_settings.store(session, settings, creator)
    session.save(force_insert=True)
    roster.changed(session)
    return session


def name_after(session: Session, message: Turn, *, placeholders: tuple[str, ...] = (UNTITLED,)) -> None:
    """Give a chat that has no title of its own the first words of a message."""
    if session.title not in placeholders:
        return
    if text := message.text.strip():
        first_line = text.partition("\n")[0]
        opens_a_block = not plain_text(first_line[:LONGEST_TITLE])
        sessions.rename(session, label_of(text if opens_a_block else first_line, LONGEST_TITLE))
    else:
        sessions.rename(session, shorten(message.attachments[0]["filename"], LONGEST_TITLE))


def briefing(
    session: Session, workspace: Workspace, guidance: str, budget: Budget, of_project: ProjectPrompt | None = None
) -> Briefing:
    instructions = host_settings.plain_settings(session).instructions
    prompt = instructions.applied_to(guidance) if instructions else guidance
    if of_project and of_project.sections:
        prompt += f"\n\n{of_project.text}"
    prompt += _recap(session, budget.share(0.06, at_most=24_000)) if session.context_from else ""
    return Briefing(
        system_prompt=f"{prompt}\n\n{PLAN_MODE}" if session.permission_mode == "plan" else prompt,
        tools=(),
        workspace=workspace,
        config=host_settings.config_of(session),
        repository_docs=of_project.repository_docs if of_project else None,
        compact_at=COMPACT_AT,
    )


def _recap(session: Session, room: int) -> str:
    """Return what people said in the turns that are out of sight. The first message is often the chat's task."""
    turns = history.past_turns(session, since=0).filter(position__lt=session.context_from)
    if (first := turns.first()) is None:
        return ""
    opening = json.dumps(clip(first.text, room // 2), ensure_ascii=False)
    latest = list(turns.exclude(pk=first.pk).reverse().values_list("text", flat=True)[:MOST_RECAPPED])
    lines = (json.dumps(clip(text, room // 12), ensure_ascii=False) for text in reversed(latest))
    return RECAP + "\n".join([opening, *last_lines(lines, room - size(opening))])
