from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Json, Wire
from adeproj.projects.access import Member, project_command
from cto import seats
from cto.memory.compaction import session_log
from cto.memory.facts import services as facts
from cto.memory.facts.snapshot import MemorySnapshot, snapshot
from cto.mirror.sync import fresh_seat


class UpdateMemory(Args):
    memory: str
    base_revision: int | None = Field(None, ge=0)


class ListSessionLogs(Args):
    limit: int = Field(40, ge=1, le=500)


class SessionLogs(Wire):
    sessions: list[Json]


@project_command("cto.getMemory", Role.VIEWER)
def get_memory(member: Member, args: Args) -> MemorySnapshot:
    """Durable memory, the thread state and today's journal."""
    return snapshot(fresh_seat(member.project.id))


@project_command("cto.updateMemory", Role.MEMBER, stepwise=True)
def update_memory(member: Member, args: UpdateMemory) -> MemorySnapshot:
    """Save the whole of durable memory. With `baseRevision`, it is merged with what others saved since."""
    facts.update_memory(member.project.id, args.memory, args.base_revision, seats.Source.of(member))
    return get_memory(member, Args())


@project_command("cto.listSessionLogs", Role.VIEWER)
def list_session_logs(member: Member, args: ListSessionLogs) -> SessionLogs:
    """The session log, newest first."""
    return SessionLogs(sessions=session_log.recent_entries(fresh_seat(member.project.id), args.limit))
