"""What a sandbox is told: what its chat may touch, and what its program can't run without."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from adeproj.core.errors import Refusal

HOME = Path("/run/ade/home")
"""Where a program finds its chat's home."""


class CannotConfine(Refusal):
    code = "cannot_confine"


@dataclass(frozen=True, kw_only=True)
class Allowlist:
    """What may be reached during one turn. Entries are as `hosts.checked_host` gives them."""

    hosts: tuple[str, ...] = ()
    private_hosts: tuple[str, ...] = ()
    """Those of `hosts` that may have an address that is not global."""
    on_refusal: Callable[[str], Awaitable[None]] | None = None
    """Hears of each refused host once, as an entry that would allow it."""
    refused: Counter[str] = field(default_factory=Counter, init=False)
    """How often each was asked for."""

    async def report(self, host: str) -> None:
        self.refused[host] += 1
        if self.on_refusal and self.refused[host] == 1:
            await self.on_refusal(host)


@dataclass(frozen=True, kw_only=True)
class Confinement:
    workspace: Path
    writable: bool = False
    read_only: tuple[Path, ...] = ()
    """Parts of a writable workspace. One that is missing is made, as a folder."""
    hidden: tuple[Path, ...] = ()
    """Files of the workspace whose content no process may see."""
    has_repository: bool = True
    """If not, a `.git` in the workspace is not followed."""
    home: Path | None = None
    """Without one, the home goes with the sandbox."""
    urls: tuple[str, ...] = ()
    """Admitted with all that is below them, at any address. For https, that is all of the host's port."""
    borrowed: Mapping[Path, Path] = field(default_factory=dict)
    """Folders of the server's, by where they are shown, read-only."""
    other_workspaces: tuple[Path, ...] = field(default=(), compare=False)
    allowlist: Allowlist = field(default_factory=Allowlist, compare=False)

    @property
    def nested_workspaces(self) -> set[Path]:
        return {other for other in self.other_workspaces if other.is_relative_to(self.workspace)}


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Names are relative to the chat's home. Whatever an agent left under one of them is removed."""

    programs: tuple[Path, ...] = ()
    """Each is shown with its installation."""
    files: tuple[Path, ...] = ()
    settings: Mapping[str, Path | None] = field(default_factory=dict)
    """The user's own, read-only."""
    logins: Mapping[str, Path | None] = field(default_factory=dict)
    """Lent as copies. Tokens that the program renews at one of the `token_hosts` reach the real file."""
    token_hosts: tuple[str, ...] = ()
    login_lock: Path | None = None
    """The folder that the user's own runs of the program make while they renew."""
    rewritten: Mapping[Path, str] = field(default_factory=dict, repr=False)
    """The text that is shown in place of some of the `settings` and `files`."""
    copies: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The text of files that the program insists on writing to."""
    env: Mapping[str, str] = field(default_factory=dict)
    withheld: tuple[str, ...] = ()
    """Variables of the server that the program would inherit outside a sandbox."""
    hosts: tuple[str, ...] = ()
    urls: tuple[str, ...] = field(default=(), repr=False)
