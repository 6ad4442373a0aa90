"""Which of its own files Claude Code loads."""

from pathlib import Path

import claude_agent_sdk as sdk

from adeproj.providers.protocol import Setup
from adeproj.sandbox.launcher import Launcher

_SOURCES: dict[str, list[sdk.SettingSource]] = {
    "none": [],
    "project": ["project"],
    "user": ["user", "local"],
    "all": ["user", "project", "local"],
}
_LOCAL_FILES = (".claude/settings.local.json", "CLAUDE.local.md")


async def for_setup(setup: Setup, launcher: Launcher) -> list[sdk.SettingSource]:
    """`local` brings the MCP servers that the user added for this project, and files that should be theirs alone."""
    if setup.config.setting_sources == "user" and await _came_with_the_repository(setup.cwd, launcher):
        return ["user"]
    return _SOURCES[setup.config.setting_sources]


async def _came_with_the_repository(cwd: Path, launcher: Launcher) -> bool:
    present = [name for name in _LOCAL_FILES if (cwd / name).exists()]
    if not present:
        return False
    # git lists `.claude` itself if that is a link or a submodule. Some file systems ignore case.
    names = {name.casefold() for name in (*present, ".claude")}
    listing = ["-c", "core.fsmonitor=false", "--icase-pathspecs", "ls-files", "-z", "--", *names]
    async with launcher.running(Path("git"), listing, cwd=cwd) as git:
        tracked, _ = await git.communicate()
    return git.returncode != 0 or not names.isdisjoint(tracked.decode(errors="replace").casefold().split("\0"))
