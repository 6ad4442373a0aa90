from dataclasses import replace

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.chat.actions.terminals import TerminalSummary
from adeproj.chat.inputs import screening
from adeproj.chat.sessions.project_chats import workspace_in
from adeproj.chat.terminals import services
from adeproj.core.errors import Conflict
from adeproj.projects.access import Member, project_command
from cto import seats
from cto.delegation.actions.lane_args import ChangeLane

SIZE = (120, 30)


class CreateTerminal(ChangeLane):
    startup_command: str = Field("", max_length=4000)


@project_command("lanes.createTerminal", Role.MEMBER, slow=True)
def create_terminal(member: Member, args: CreateTerminal) -> TerminalSummary:
    """Open a shell in a lane, for the team to use. The action chat.terminalRead gives its output."""
    if not (thread := seats.thread_of(member.project.pk)):
        raise Conflict("The terminal would belong to the CTO's thread, which has not begun.")
    workspace = replace(workspace_in(lane := args.lane(member)), writable=not lane.is_primary)
    if member.turn_id and args.startup_command:
        screening.check_unattended(args.startup_command, workspace, member.project.pk)
    opened = services.create(thread, member.user, workspace, lane=lane, size=SIZE, command=args.startup_command)
    return TerminalSummary.of(opened)
