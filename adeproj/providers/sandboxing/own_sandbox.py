"""What Claude Code's and Codex's own sandboxes are told on macOS, where the server has none."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from adeproj.providers.protocol import Setup
from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.launcher import Launcher

_ACCOUNTS_CREDENTIALS = (
    *(".ssh", ".aws", ".gnupg", ".kube", ".docker", ".netrc", ".git-credentials", ".config/gh", ".config/gcloud"),
    *(".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".codex/config.toml"),
)


@dataclass(frozen=True, kw_only=True)
class OwnSandbox:
    workspace: str
    closed: list[str]
    writable: list[str]
    read_only: list[str]
    hosts: list[str]

    @property
    def is_enclave(self) -> bool:
        """Whether the workspace lies in a closed folder, as a personal chat's does."""
        return any(map(Path(self.workspace).is_relative_to, self.closed))


def is_wanted() -> bool:
    return sys.platform == "darwin"


def for_setup(setup: Setup, launcher: Launcher) -> OwnSandbox | None:
    if not is_wanted():
        return None
    confinement = setup.confinement
    workspace = confinement.workspace.resolve()
    repository = Repository.of(workspace) if confinement.has_repository else None
    access = {workspace: confinement.writable, Path(tempfile.gettempdir()): True}
    if confinement.writable:
        access |= (repository.write_access() if repository else {}) | dict.fromkeys(confinement.read_only, False)
        access |= dict.fromkeys(repository.own_config_files() if repository else (), False)
    credentials = (Path.home() / name for name in _ACCOUNTS_CREDENTIALS)
    others = (other for other in confinement.other_workspaces if not workspace.is_relative_to(other))
    closed = (launcher.state_dir, *others, *confinement.hidden, *credentials)
    return OwnSandbox(
        workspace=str(workspace),
        closed=[str(path.resolve()) for path in closed if path.exists()],
        writable=[str(path.resolve()) for path, writable in access.items() if writable and path.exists()],
        read_only=[str(path.resolve()) for path, writable in access.items() if not writable and path.exists()],
        hosts=[host for host in confinement.allowlist.hosts if host not in confinement.allowlist.private_hosts],
    )
