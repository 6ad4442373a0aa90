"""What a run of checks is given: the commit, the project's environment and the limits."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from adeproj.core.errors import InvalidArgument
from adeproj.environments.cache import Cache
from adeproj.sandbox.confinement import Allowlist
from adeproj.sandbox.launcher import Launcher
from adeproj.sandbox.provision import Provision


@dataclass(frozen=True, kw_only=True)
class CheckContext:
    """What is under test, and what its checks may use."""

    repository: Path
    """The project's checkout. Only its object store is read."""
    commit: str
    base: str
    setup_command: str = ""
    """Installs the dependencies, once in each fresh checkout."""
    installed: tuple[str, ...] = ()
    """The folders that the setup command may find there already, from the cache."""
    cache: Cache | None = None
    copied_files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    on_output: Callable[[bytes], None] | None = None
    """Hears what the commands print, as it comes and unmasked."""
    live_url: str = ""
    live_url_may_be_private: bool = True
    """It may lie within the server's own network."""
    seconds: int = 900
    """For each command."""
    launcher: Launcher
    provision: Provision = field(default_factory=Provision)
    """For the commands of a workdir alone. A variable such as LD_PRELOAD must reach nothing outside the sandbox."""
    allowlist: Allowlist
    other_workspaces: tuple[Path, ...]

    def __post_init__(self) -> None:
        for name in (self.commit, self.base):
            if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
                raise InvalidArgument(f"{name!r} is not the full hash of a commit.")
