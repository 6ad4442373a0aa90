"""Which of its own files Claude Code loads."""

import re
from pathlib import Path

import claude_agent_sdk as sdk

from adeproj.providers.protocol import Setup
from adeproj.sandbox.git.repository import LANES, branches_of
from adeproj.sandbox.launcher import Launcher

_SOURCES: dict[str, list[sdk.SettingSource]] = {
    "none": [],
    "project": ["project"],
    "user": ["user", "local"],
    "all": ["user", "project", "local"],
}
_GLOB_CHARACTER = re.compile(r"[][(){}*+@!|\\]")
_LOCAL_FILES = (".claude/settings.local.json", "CLAUDE.local.md")


async def for_setup(setup: Setup, launcher: Launcher) -> list[sdk.SettingSource]:
    """`local` brings the MCP servers that the user added for this project, and files that should be theirs alone."""
    if setup.config.setting_sources == "user" and await _came_with_the_repository(setup.cwd, launcher):
        return ["user"]
    return _SOURCES[setup.config.setting_sources]


def excluded_files(setup: Setup) -> list[str]:
    """Return patterns for the instruction files that the server has dealt with, and Claude Code must not load again."""
    if not setup.repository_docs:
        return []
    checkouts = {setup.cwd, setup.cwd.resolve()}
    if branches_of(setup.cwd):  # it also looks in the folders above a lane, and so finds the primary lane's files
        checkouts.add(setup.cwd.parents[len(LANES.parts)])
    files = (str(folder / name) for folder in sorted(checkouts) for name in setup.repository_docs.entry_points)
    return [_GLOB_CHARACTER.sub("?", file) for file in files]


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
