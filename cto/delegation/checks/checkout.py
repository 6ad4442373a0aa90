"""Making a check's checkout: a clone at one commit, with no hook, replacement or lane of the project's."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from django.db import connections

from adeproj.core.errors import Refusal
from adeproj.projects.clones import filling, lfs, partial
from adeproj.projects.clones.clone import CannotClone, IndexEntry
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.processes import to_its_end
from cto.delegation.checks.weakening.tests_touched import Entry

SECONDS = 600


@dataclass(frozen=True)
class Tree:
    commit: str
    overlay: tuple[Entry, ...] = ()
    """Laid over the commit's own files. One that does not exist takes its path away."""


async def check_out(context: CheckContext, tree: Tree, folder: Path) -> None:
    """Check a tree out into an empty folder, or raise a Refusal that says why it can't be."""
    await to_its_end(asyncio.to_thread(_check_out, context, tree, folder))


def _check_out(context: CheckContext, tree: Tree, folder: Path) -> None:
    overlay = [IndexEntry(entry.path, entry.mode, entry.object_id) for entry in tree.overlay]
    try:
        partial.fetch_commits(context.repository, context.commit, context.base)
        if tree == Tree(context.commit) and context.commit != context.base:
            lfs.check_change(context.repository, context.base, context.commit)
        filling.fill_check(context.repository, tree.commit, overlay, folder)
    except Refusal as refusal:
        raise CannotClone(f"{tree.commit[:12]} can't be checked out. {refusal}") from None
    finally:
        connections.close_all()  # a fetch opens one in this thread, for the project's token
