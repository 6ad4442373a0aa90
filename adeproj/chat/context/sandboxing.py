"""What a chat's sandbox is told."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from django.conf import settings

from adeproj.accounts.models import User
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.models import Session
from adeproj.core.background.loop import in_db
from adeproj.environments import hidden_files
from adeproj.environments.provisions import provision_of, provisions_of
from adeproj.projects.models import Project
from adeproj.projects.search_path import drop_from_path
from adeproj.providers.host_config import HostConfig
from adeproj.sandbox.confined import HOME_BESIDE
from adeproj.sandbox.confinement import Allowlist, Confinement
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.provision import Provision
from adeproj.walls import audit, refused_hosts
from adeproj.walls.policy import policy_of

HOMES = "homes"
OnRefusal = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Limits:
    """Those that are read once for each turn."""

    allowlist: Allowlist
    other_projects: tuple[Path, ...]
    provision: Provision
    handed_over: tuple[str, ...]
    """The credential files that an owner has let agents see."""


def limits_of(project_id: UUID | None, user: User | None, on_refusal: OnRefusal | None = None) -> Limits:
    roots = list(Project.objects.order_by().values_list("pk", "root"))
    drop_from_path(root for _, root in roots)  # another process may have added a project
    others = tuple(Path(root) for key, root in roots if key != project_id)
    allowlist = allowlist_of(project_id, user, on_refusal)
    return Limits(allowlist, others, provision_of(project_id), handed_over_in(project_id))


def handed_over_in(project_id: UUID | None) -> tuple[str, ...]:
    return tuple(provisions_of(project_id).copied_files) if project_id else ()


def hidden_from(workspace: Workspace, handed_over: Sequence[str], config: HostConfig | None) -> tuple[Path, ...]:
    """Return the workspace's files that the chat may not read. It walks the checkout, so keep it off the loop."""
    if not workspace.has_repository:
        return ()
    loaded = [".mcp.json"] if config and config.loads("project") and not config.strict_mcp_config else []
    return hidden_files.hidden_in(workspace.folder, [*handed_over, *loaded])


def allowlist_of(project_id: UUID | None, user: User | None, on_refusal: OnRefusal | None = None) -> Allowlist:
    """Return the project's allowed hosts. A refusal is written to the audit log, and then passed on."""

    async def refused(host: str) -> None:
        await in_db(refused_hosts.record, project_id, audit.agent_of(user), host)
        if on_refusal:
            await on_refusal(host)

    policy = policy_of(project_id) if project_id else None
    return Allowlist(
        hosts=tuple(policy.allowed_hosts if policy else ()),
        private_hosts=tuple(policy.private_hosts if policy else ()),
        on_refusal=refused,
    )


def confinement_of(
    workspace: Workspace, limits: Limits, *, home_of: Session | None, config: HostConfig | None = None
) -> Confinement:
    return Confinement(
        workspace=workspace.folder,
        writable=workspace.writable,
        read_only=workspace.read_only,
        hidden=hidden_from(workspace, limits.handed_over, config),
        has_repository=workspace.has_repository,
        home=home_folder(home_of.id) if home_of else None,
        other_workspaces=(*limits.other_projects, settings.RPC_SOCKET),  # whoever reaches that socket is an admin
        allowlist=limits.allowlist,
    )


def home_folder(session_id: UUID) -> Path:
    return Path(settings.ADE_HOME, HOMES, str(session_id))


def erase_home(session_id: UUID) -> None:
    """All of it, since any program may have kept words of the chat there."""
    for suffix in ("", HOME_BESIDE):
        agent_files.remove(settings.ADE_HOME, f"{HOMES}/{session_id}{suffix}")
