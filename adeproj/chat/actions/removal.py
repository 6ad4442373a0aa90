from uuid import UUID

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.chat.models import Session
from adeproj.chat.sessions import removal
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.surfaces import surface_of
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import roster
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Timestamp, Wire


class Archived(Wire):
    session_id: UUID
    archived_at: Timestamp | None


class Deleted(Wire):
    session_id: UUID


def _removable(caller: Caller, args: OfSession) -> Session:
    session = eventlog.lock_session(caller.chat(args.session_id).pk)
    if not surface_of(session).removable:
        raise InvalidArgument(
            "The chats of the CTO, its agents and its workers are the project's record, so they stay."
        )
    return session


@chat_command("archive", Role.MEMBER, people_only=True)
def archive(caller: Caller, args: OfSession) -> Archived:
    """Take a chat off the list, and rest its schedules. A new message brings it back."""
    roster.set_archived(session := _removable(caller, args), archived=True)
    return Archived(session_id=session.pk, archived_at=session.archived_at)


@chat_command("unarchive", Role.MEMBER, people_only=True)
def unarchive(caller: Caller, args: OfSession) -> Archived:
    """Put a chat back on the list."""
    roster.set_archived(session := _removable(caller, args), archived=False)
    return Archived(session_id=session.pk, archived_at=None)


@chat_command("delete", Role.OWNER)
def delete(caller: Caller, args: OfSession) -> Deleted:
    """Delete a chat for good, with its attachments, schedules, terminals and scratch workspace."""
    removal.delete(_removable(caller, args), caller.user)
    return Deleted(session_id=args.session_id)
