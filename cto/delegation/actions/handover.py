"""Work that an agent outside the server hands over, with a person's token."""

from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.reading import OfSession
from adeproj.core.wire import Args
from adeproj.projects.access import Member, project_command
from cto.delegation.actions import work
from cto.delegation.checks.schema import Check
from cto.delegation.work_status import OUTSIDE


class HandOver(Args):
    task: str
    """The whole task. The worker sees nothing of your conversation or your files"""
    title: str = Field("", max_length=200)
    checks: list[Check] = Field(default_factory=list, max_length=20)
    """Run beside the project's test command"""
    after: list[UUID] = Field(default_factory=list, max_length=20)
    """sessionIds that must land first"""
    open_pr: bool = True


# Not for the CTO, whose own orders are counted.
@project_command("work.handOver", Role.MEMBER, slow=True, people_only=True)
def hand_over(member: Member, args: HandOver) -> work.Detail:
    """Start work as work.spawn does, on a task that your own agent wrote. It is never remembered as your words."""
    wanted = work.Spawn(
        title=args.title, initial_prompt=args.task, checks=args.checks, after=args.after, open_pr=args.open_pr
    )
    started = work.start(member, wanted, origin=OUTSIDE)
    return work.get(member, OfSession(session_id=started.session_id))
