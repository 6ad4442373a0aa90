"""The git configuration that a sandbox sees."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from adeproj.sandbox.probe import system_program

GIT_SECONDS = 10
NO_UPKEEP = {"gc.auto": "0", "maintenance.auto": "false"}  # in a sandbox, git would take other worktrees for gone
NO_EDITOR = {"core.editor": "true", "sequence.editor": "true"}
# A signature needs a key, and an included file could bring back what is left out.
_LEFT_OUT = re.compile(
    r"^(credential|include|includeif)\.|\.(extraheader|cookiefile|sslkey|askpass|sshcommand|gpgsign|proxy|editor)$"
    r"|(token|password|pass|secret|apikey)$"
)
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_CREDENTIAL = re.compile(r"https?://[^/\s]*@|extraheader|token|password|secret|apikey", re.IGNORECASE)
Entry = tuple[str, str]


def without_credentials(entries: Iterable[Entry]) -> list[Entry]:
    return [(_USERINFO.sub("", key), _USERINFO.sub("", text)) for key, text in entries if not _LEFT_OUT.search(key)]


def holds_credentials(file: Path) -> bool:
    return bool(_CREDENTIAL.search(file.read_text(errors="replace")))


def parse(text: bytes) -> list[Entry]:
    """Return the entries of a configuration file's text. No include is followed."""
    return [entry_of(field) for field in read("--file", "-", "--no-includes", "--list", stdin=text)]


def overridden(entries: Iterable[Entry], overrides: Iterable[Entry]) -> list[Entry]:
    """Replace the entries that have an override's key, since `git config` can't set a key that is there twice."""
    overrides = list(overrides)
    keys = {key for key, _ in overrides}
    return [*(entry for entry in entries if entry[0] not in keys), *overrides]


def read(*args: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> list[str]:
    """Run `git config` as the server's account, and return the fields that it prints."""
    if not (git := system_program("git")):
        return []
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(
        [git, "config", "--null", *args],
        env={**inherited, **(env or {})},
        cwd="/",
        input=stdin,
        capture_output=True,
        timeout=GIT_SECONDS,
        check=False,
    )
    return done.stdout.decode(errors="replace").split("\0")[:-1]


def entry_of(field: str) -> Entry:
    key, has_value, value = field.partition("\n")
    return key, value if has_value else "true"


def as_environment(config: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give git these settings. Every user of the machine can read a command line."""
    env = {"GIT_CONFIG_COUNT": str(len(config))}
    for number, (key, value) in enumerate(config.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def as_text(entries: Iterable[Entry]) -> str:
    lines = []
    for key, value in entries:
        section, _, rest = key.partition(".")
        subsection, has_subsection, name = rest.rpartition(".")
        heading = f"{section} {quoted(subsection)}" if has_subsection else section
        lines.append(f"[{heading}]\n\t{name} = {quoted(value)}\n")
    return "".join(lines)


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
