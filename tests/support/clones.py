"""A project whose lanes a worker uses through a real sandbox, and whose commits are really checked."""

import asyncio
from pathlib import Path

from django.conf import settings

from adeproj.sandbox.confined import Sandbox
from adeproj.sandbox.confinement import Allowlist, Confinement, Needs
from adeproj.sandbox.launcher import Launcher
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.processes import execute, shell
from cto.delegation.checks.runner import run_checks
from cto.delegation.checks.schema import Check
from tests.delegation.desk import Desk, head
from tests.support.repos import git

COMMIT = "git add -A && git commit -qm Work"


class Workshop(Desk):
    def __init__(self, project, user, folder):
        super().__init__(project, user)
        self.folder = folder
        self.launcher = Launcher(folder / "state", extra_paths=tuple(settings.SANDBOX_PATHS))
        self.launcher.state_dir.mkdir(exist_ok=True)

    def attempt(self, lane_folder, script, *, writable=True):
        """Run a script as a worker, in a sandbox of its own."""

        async def run():
            home = self.launcher.state_dir / "homes" / lane_folder.name
            sandbox = Sandbox(self.launcher, Confinement(workspace=lane_folder, writable=writable, home=home), Needs())
            try:
                return await execute(sandbox, shell(script), cwd=lane_folder, seconds=120)
            finally:
                await sandbox.close()

        return asyncio.run(run())

    def work(self, lane_folder, script, **options):
        """Return what a script prints, which has to succeed."""
        run = self.attempt(lane_folder, script, **options)
        assert run.passed, run.output
        return run.output.strip()

    def check(self, lane_folder, script, kind="command", **options):
        context = CheckContext(
            repository=self.root,
            commit=head(lane_folder),
            base=head(self.root),
            launcher=self.launcher,
            allowlist=Allowlist(),
            other_workspaces=(),
            **options,
        )
        [result] = asyncio.run(run_checks(context, [Check(kind=kind, command=script)]))
        return result

    def checked(self, lane_folder, script):
        """Return what a check prints, which has to pass."""
        result = self.check(lane_folder, script)
        assert result.outcome == "passed", (result.summary, result.output)
        return result.output.strip()

    def land(self, lane):
        draft = self.approve(self.call("lanes.land", lane))
        assert draft.status == "sent", draft.problem

    def push(self, lane):
        assert self.call("git.push", lane)["status"] == "sent"


def save(repo, files, message="Change"):
    """Write the files and commit all changes."""
    for name, text in files.items():
        write(repo / name, text)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", message)
    return head(repo)


def write(path: Path, text):
    """Write a file. A script is made executable."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if text.startswith("#!") else 0o644)
    return path
