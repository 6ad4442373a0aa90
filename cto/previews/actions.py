"""The `previews.*` commands. A preview is for people to look at, so no agent gets them."""

from typing import Annotated, Self
from uuid import UUID

from django.urls import reverse
from pydantic import StringConstraints

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from adeproj.projects.models import Lane
from cto.delegation.actions.lane_args import ChangeLane
from cto.delegation.models import WorkSettings
from cto.previews import endings, services, suggestions
from cto.previews.models import Preview, PreviewSettings


class PreviewState(Wire):
    lane_id: UUID
    status: Preview.Status
    reason: str
    """Why it stopped or failed."""
    log: str
    """The end of its output, with secrets masked."""
    open_path: str | None
    """While it runs, the path on this server that takes a signed-in browser to the app."""
    run_command: str
    suggested_command: str | None
    """One that fits the lane's files, while the project has none."""
    obstacle: str | None
    """Why this lane can have no preview, whatever the command."""

    @classmethod
    def of(cls, lane: Lane) -> Self:
        preview = Preview.objects.filter(pk=lane.pk).first() or Preview(lane=lane)
        status = Preview.Status.STOPPED if preview.is_orphaned else Preview.Status(preview.status)
        command = PreviewSettings.command_of(lane.project_id)
        return cls(
            lane_id=lane.pk,
            status=status,
            reason=endings.SERVER_STOPPED if preview.is_orphaned else preview.reason,
            log=preview.log,
            open_path=reverse("open-preview", args=[preview.name]) if status == Preview.Status.RUNNING else None,
            run_command=command,
            suggested_command=None if command else _suggestion_for(lane),
            obstacle=services.obstacle_for(lane),
        )


class SetRunCommand(Args):
    run_command: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]
    """It serves the app in the foreground, on `$PORT`. An empty one removes it."""


class RunCommand(Wire):
    run_command: str


@project_command("previews.get", Role.MEMBER, repeatable=True, people_only=True)
def get(member: Member, args: ChangeLane) -> PreviewState:
    """The state and the log of a lane's preview."""
    return PreviewState.of(args.row(member))


@project_command("previews.start", Role.MEMBER, slow=True, people_only=True)
def start(member: Member, args: ChangeLane) -> PreviewState:
    """Start a lane's app with the project's run command, unless it is running."""
    services.start(member, lane := args.row(member))
    return PreviewState.of(lane)


@project_command("previews.restart", Role.MEMBER, slow=True, people_only=True)
def restart(member: Member, args: ChangeLane) -> PreviewState:
    """Stop a lane's app, and start it again at the same address."""
    services.start(member, lane := args.row(member), again=True)
    return PreviewState.of(lane)


@project_command("previews.stop", Role.MEMBER, people_only=True)
def stop(member: Member, args: ChangeLane) -> PreviewState:
    """Stop a lane's app."""
    services.stop(member, lane := args.row(member))
    return PreviewState.of(lane)


@project_command("previews.setCommand", Role.OWNER)
def set_command(owner: Member, args: SetRunCommand) -> RunCommand:
    """Set the project's run command. A preview that is running keeps the old one until it is restarted."""
    services.set_command(owner, args.run_command)
    return RunCommand(run_command=args.run_command)


def _suggestion_for(lane: Lane) -> str | None:
    setup_command = WorkSettings.objects.filter(pk=lane.project_id).values_list("setup_command", flat=True).first()
    return suggestions.suggest(lane.folder, setup_command or "")
