import asyncio

from adeproj.sandbox.confinement import Allowlist
from adeproj.sandbox.launcher import Launcher
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.runner import run_checks
from cto.delegation.checks.schema import Check
from tests.support.repos import git, make_repo
from tests.support.waiting import until


class Shop:
    """A repository whose last two commits are the base and the commit under test."""

    def __init__(self, folder):
        self.repo, self.state = make_repo(folder / "shop"), folder / "state"
        self.base = self.head = git(self.repo, "rev-parse", "HEAD")

    def commit(self, files):
        """None deletes a file."""
        for name, text in files.items():
            path = self.repo / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_text(text)
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "Change the shop")
        self.base, self.head = self.head, git(self.repo, "rev-parse", "HEAD")

    def context(self, **options):
        usual = {"repository": self.repo, "commit": self.head, "base": self.base, "seconds": 60}
        around = {"launcher": Launcher(self.state), "allowlist": Allowlist(), "other_workspaces": ()}
        return CheckContext(**usual | around | options)

    def run(self, *checks, **options):
        return self.run_at_once((self.context(**options), checks))

    def run_apart(self, *checks, **options):
        """Each in a run of its own, which is quicker."""
        return self.run_at_once(*((self.context(**options), [check]) for check in checks))

    def run_at_once(self, *runs):
        async def gather():
            return await asyncio.gather(*(run_checks(context, [*map(Check.parse, checks)]) for context, checks in runs))

        results = [result for run in asyncio.run(gather()) for result in run]
        until(lambda: not self.leftovers(), "the checkouts are removed")
        return results

    def leftovers(self):
        return [*self.state.glob("checks/run/*/*"), *self.state.glob("run/*/*")]


def command(text):
    return {"kind": "command", "command": text}


def outcomes(results):
    return [result.outcome for result in results]
