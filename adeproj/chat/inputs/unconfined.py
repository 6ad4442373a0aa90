"""The judge's stricter rules for a server with no sandbox, until an admin agrees to do without one."""

from pathlib import Path

from adeproj.accounts.models import User
from adeproj.chat.permissions import stays_within
from adeproj.providers.protocol import Effect
from adeproj.walls import consent
from adeproj.walls.judge import Verdict

_FETCHERS = ("webfetch", "fetch")


def restrict(verdict: Verdict, tool: str, effect: Effect, workspace: Path, author: User | None) -> Verdict:
    """Return the verdict on a call once nothing but a person stands between it and the server's account."""
    reason = _danger_of(tool, effect, workspace)
    if not reason or verdict.outcome == "deny" or verdict.push or consent.shells_allowed():
        return verdict
    if not (author and author.is_admin):
        return Verdict("deny", consent.NO_CONSENT, consent.RULE)
    return Verdict("hold", f"{verdict.reason} {reason}".strip(), consent.RULE)


def _danger_of(tool: str, effect: Effect, workspace: Path) -> str:
    if effect.kind == "command":
        return "There is no sandbox, so this command can do whatever the server's account can."
    if effect.kind == "other" and tool.lower() in _FETCHERS:
        return "There is no sandbox, so this can reach any host."
    if not stays_within(workspace, effect):
        return "There is no sandbox, and this reaches beyond the workspace's ordinary files."
    return ""
