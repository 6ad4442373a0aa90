"""The judge's stricter rules for a server with no sandbox, until an admin agrees to do without one."""

from collections.abc import Callable
from pathlib import Path

from adeproj.accounts.models import User
from adeproj.chat.context.permissions import stays_within
from adeproj.providers.protocol import Effect
from adeproj.walls.judge import consent
from adeproj.walls.judge.calls import Verdict

_FETCHERS = ("webfetch", "fetch")
Hidden = Callable[[], tuple[Path, ...]]


def restrict(
    verdict: Verdict, tool: str, effect: Effect, workspace: Path, author: User | None, hidden: Hidden
) -> Verdict:
    """Return the verdict on a call that only a person can keep from the server's account."""
    if verdict.outcome == "deny" or verdict.push or consent.shells_allowed():
        return verdict
    if not (reason := _danger_of(tool, effect, workspace, hidden)):
        return verdict
    if not (author and author.is_admin):
        return Verdict("deny", consent.NO_CONSENT, consent.RULE)
    return Verdict("hold", f"{verdict.reason} {reason}".strip(), consent.RULE)


def _danger_of(tool: str, effect: Effect, workspace: Path, hidden: Hidden) -> str:
    if effect.kind == "command":
        return "There is no sandbox, so this command can do whatever the server's account can."
    if effect.kind == "other" and tool.lower() in _FETCHERS:
        return "There is no sandbox, so this can reach any host."
    if not stays_within(workspace, effect):
        return "There is no sandbox, and this reaches beyond the workspace's ordinary files."
    folders = [path.resolve() for path in effect.paths if path.is_dir()]
    if file := next((file for folder in folders for file in hidden() if file.is_relative_to(folder)), None):
        return f"There is no sandbox, so a search in this folder could show what {file.name} holds."
    return ""
