"""The files of a commit that decide which dependencies are installed."""

import hashlib
import json
import re
from fnmatch import translate
from pathlib import Path

from adeproj.environments.detection.managers import MANAGERS
from adeproj.projects.git import git, succeeds

_PATTERNS = {pattern for manager in MANAGERS for pattern in manager.files}
_DECIDES = re.compile("|".join(translate(f"*/{pattern}") for pattern in sorted(_PATTERNS)))
# How manifests and lockfiles name a dependency that is copied from a folder of the repository, and not linked to it.
_COPIED = r'"file:|"injected"|injectWorkspacePackages|type = "directory"|directory = "'


def fingerprint(root: Path, commit: str, settings: object) -> str:
    """Return a hash of those files, the commits of the submodules and these settings."""
    entries = (entry.partition("\t") for entry in git(root, "ls-tree", "-r", "-z", commit).split("\0"))
    deciding = [(about, path) for about, _, path in entries if " commit " in about or _DECIDES.match(f"/{path}")]
    return hashlib.sha256(json.dumps([deciding, settings], sort_keys=True).encode()).hexdigest()


def installs_copies(root: Path, commit: str) -> bool:
    """Whether an install holds copies of the repository's own code, which a later commit must not find there."""
    places = ("*package.json", "*pnpm-workspace.yaml", "*poetry.lock", "*uv.lock")
    return succeeds(root, "grep", "--quiet", "-E", "-e", _COPIED, commit, "--", *places)
