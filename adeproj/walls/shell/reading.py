from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Rule = Literal[
    "send",
    "pay",
    "publish",
    "deploy",
    "drop-data",
    "delete-outside",
    "write-outside",
    "discard-work",
    "credentials",
    "force-push",
    "foreign-repository",
    "system",
    "unreadable",
]
OUTWARD: frozenset[Rule] = frozenset(("send", "pay", "publish", "deploy", "force-push", "foreign-repository"))


@dataclass(frozen=True, kw_only=True)
class Scene:
    workspace: Path
    """The lane, where the command starts."""
    home: Path
    is_scratch: Callable[[Path], bool]
    """Whether a path outside the lane is the agent's own to overwrite and delete."""
    is_own_repository: Callable[[str], bool]
    """Of an address, or of the name of one of the lane's remotes."""
    has_foreign_remote: Callable[[], bool] = lambda: False


@dataclass(frozen=True)
class Finding:
    rule: Rule
    reason: str
    """One sentence for the person who is asked."""


@dataclass(frozen=True, kw_only=True)
class Push:
    """A `git push` of one branch from the lane, all in literal words."""

    remote: str | None
    """A name or an address."""
    source: str | None
    branch: str | None
    """Its name on the remote. Each of the three is None where the command leaves it to git."""
    force: bool


@dataclass
class Reading:
    findings: list[Finding] = field(default_factory=list)
    """Why a person must be asked. A push in `pushes` gives none, since the governor judges it."""
    pushes: list[Push] = field(default_factory=list)
    does_more: bool = False
    """Beside its pushes, it runs or tests something else."""
