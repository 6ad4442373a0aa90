"""How personal chats plug into the chat engine."""

from adeproj.accounts.models import User
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session, Turn
from adeproj.chat.sessions import plain_chats
from adeproj.chat.surfaces import Briefing, Recall, Surface
from adeproj.chat.turns import history, own_past
from adeproj.core.errors import Forbidden
from adeproj.core.markdown.plain_text import label_of
from personalchats import host_powers, workspaces
from personalchats.models import SURFACE, PersonalChat

LONGEST_PREVIEW = 160
TERMINAL_TITLE = "Terminal"
"""Of a chat that was begun with its terminal, until its first message."""
GUIDANCE = """\
You are a general assistant, in a private conversation with one person. Help with whatever they bring, plainly and \
truthfully, and say when you do not know.
When a task calls for files or commands, your working folder is {folder}. If a call is refused, say so, and do not \
look for a way around it.
The server adds the time at which it was sent to each message, in the time zone {zone}."""


class PersonalSurface(Surface):
    name = SURFACE
    removable = True
    is_aside = False

    def check_author(self, session: Session, user: User) -> None:
        if user.pk != session.owner_id or not user.is_active:
            raise Forbidden("Only its owner can write in a personal chat.")

    def workspace(self, session: Session) -> Workspace:
        assert session.owner is not None
        return workspaces.workspace_of(session.personal, session.owner)

    def brief(self, session: Session, budget: Budget) -> Briefing:
        assert session.owner is not None
        workspace = self.workspace(session)
        guidance = GUIDANCE.format(folder=workspace.folder, zone=session.owner.zone.key)
        briefing = plain_chats.briefing(session, workspace, guidance, budget)
        host_powers.check(briefing.config, session.owner)
        return briefing

    def prompt_for(self, session: Session, turn: Turn) -> str:
        assert session.owner is not None
        # After the text, since an agent program knows its own commands by a message's first character.
        return f"{turn.text}\n\n[Sent {turn.created_at.astimezone(session.owner.zone):%A %Y-%m-%d %H:%M}]"

    def recall(self, session: Session, turn: Turn, budget: Budget) -> Recall | None:
        return own_past.recall_for(session, turn, budget)

    def message_sent(self, session: Session, turn: Turn) -> None:
        if not session.personal.manually_named:
            plain_chats.name_after(session, turn, placeholders=(plain_chats.UNTITLED, TERMINAL_TITLE))

    def turn_ended(self, session: Session, turn: Turn) -> None:
        said = [message.text for message in history.answer_of(turn) if message.text.strip()]
        preview = {"preview": label_of(said[-1], LONGEST_PREVIEW)} if said else {}
        PersonalChat.objects.filter(pk=session.pk).update(unread=True, **preview)

    def purge(self, session: Session) -> None:
        workspaces.remove_scratch(session.pk)
