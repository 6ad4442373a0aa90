"""The git configuration that a sandbox sees."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from adeproj.sandbox.confinement import HOME
from adeproj.sandbox.mounts import Trail
from adeproj.sandbox.probe import system_program

GIT_SECONDS = 10
IGNORE_FILE = HOME.parent / "gitignore"
DEFAULT_IDENTITY = {"user.name": "adeproj agent", "user.email": "agent@adeproj.invalid"}
NO_UPKEEP = {"gc.auto": "0", "maintenance.auto": "false"}  # in a sandbox, git would take other worktrees for gone
# A signature needs a key, and an included file could bring back what is left out.
_LEFT_OUT = re.compile(
    r"^(credential|include|includeif)\.|\.(extraheader|cookiefile|sslkey|askpass|sshcommand|gpgsign|proxy)$"
    r"|(token|password|pass|secret|apikey)$"
)
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_CREDENTIAL = re.compile(r"https?://[^/\s]*@|extraheader|token|password|secret|apikey", re.IGNORECASE)


def without_credentials(file: Path) -> str:
    entries = _read("config", "--file", str(file), "--null", "--list")
    return _written(
        (_USERINFO.sub("", key), _USERINFO.sub("", text)) for key, text in entries if not _LEFT_OUT.search(key)
    )


def holds_credentials(file: Path) -> bool:
    return bool(_CREDENTIAL.search(file.read_text(errors="replace")))


def ignore_file(trusted: Callable[[Path], Trail | None]) -> Path | None:
    """The account's own. Without it, `git add -A` would take in what the user keeps out of every repository."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    named = _read("config", "--global", "--includes", "--null", "--type=path", "--get-regexp", r"^core\.excludesfile$")
    trail = trusted(Path(named[-1][1]) if named else usual)
    return trail.end if trail and trail.end.is_file() else None


def ignore_rules(trusted: Callable[[Path], Trail | None]) -> str:
    file = ignore_file(trusted)
    return file.read_text(errors="replace") if file else ""


def author(workspace: Path) -> dict[str, str]:
    """Commits carry the name that the user's own would."""
    own = _read("-C", str(workspace), "config", "--null", "--get-regexp", r"^user\.(name|email)$")
    return DEFAULT_IDENTITY | {key: value for key, value in own if value}


def identity(workspace: Path) -> str:
    return _written((author(workspace) | NO_UPKEEP | {"core.excludesfile": str(IGNORE_FILE)}).items())


def _read(*args: str) -> list[tuple[str, str]]:
    if not (git := system_program("git")):
        return []
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run([git, *args], env=env, cwd="/", capture_output=True, timeout=GIT_SECONDS, check=False)
    entries = (entry.partition("\n") for entry in done.stdout.decode(errors="replace").split("\0") if entry)
    return [(key, value if has_value else "true") for key, has_value, value in entries]


def _written(entries: Iterable[tuple[str, str]]) -> str:
    lines = []
    for key, value in entries:
        section, _, rest = key.partition(".")
        subsection, has_subsection, name = rest.rpartition(".")
        heading = f"{section} {_quoted(subsection)}" if has_subsection else section
        lines.append(f"[{heading}]\n\t{name} = {_quoted(value)}\n")
    return "".join(lines)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
