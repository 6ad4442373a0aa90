"""Making a repository that holds one commit, and nothing else of the project's: no hook, setting or replacement."""

import asyncio
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from adeproj.core.text import shorten
from adeproj.projects.git import GitError
from adeproj.sandbox import own_git
from adeproj.sandbox.repository import Repository
from cto.delegation.checks.bench import Bench
from cto.delegation.checks.processes import execute
from cto.delegation.checks.tests_touched import Entry

SECONDS = 600
# A fetch would read the source's configuration. index-pack names each object by its content, so one that was
# overwritten in the store goes missing here, and the checkout fails.
_SCRIPT = """
set -e
git=$1 folder=$2 store=$3 format=$4 commit=$5
shift 5
cd "$folder"
from_store() { GIT_OBJECT_DIRECTORY=$store "$git" -c core.commitGraph=false -c pack.useBitmaps=false "$@"; }
"$git" init --quiet --template= --initial-branch=main --object-format="$format"
echo "$commit" > .git/shallow
{ from_store rev-list --objects --no-object-names "$commit"; for blob; do echo "$blob"; done; } |
    from_store pack-objects --quiet --window=0 --stdout | "$git" index-pack --stdin > /dev/null
"$git" update-ref --no-deref HEAD "$commit"
"$git" read-tree HEAD
"$git" update-index -z --index-info
"$git" checkout-index --all --index
"""
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


@dataclass(frozen=True)
class Tree:
    commit: str
    overlay: tuple[Entry, ...] = ()
    """Laid over the commit's own files. One that does not exist takes its path away."""


async def check_out(bench: Bench, tree: Tree, folder: Path) -> None:
    """Into an empty folder."""
    command = await asyncio.to_thread(_command, bench.repository.resolve(), tree, folder)
    index = "".join(f"{entry.mode} {entry.object_id}\t{entry.path}\0" for entry in tree.overlay)
    run = await execute(bench.launcher, command, cwd=folder, seconds=SECONDS, env=_NO_SETTINGS, stdin=index.encode())
    if not run.passed:
        raise GitError(f"{tree.commit[:12]} can't be checked out: {shorten(run.output, 200) or f'git {run.ending}'}")


def _command(source: Path, tree: Tree, folder: Path) -> list[str]:
    if not (git := shutil.which("git")):
        raise GitError("git is not installed on the server.")
    if not (repository := Repository.of(source)):
        raise GitError(f"{source} is not a git checkout.")
    program = Path(git).absolute()
    wrapper = own_git.wrapper(source, program, None, [folder])
    object_format = "sha1" if len(tree.commit) == 40 else "sha256"
    arguments = [str(program), str(folder), str(repository.common / "objects"), object_format, tree.commit]
    blobs = [entry.object_id for entry in tree.overlay if entry.is_blob]
    return [*wrapper, "/bin/sh", "-c", _SCRIPT, "sh", *arguments, *blobs]
