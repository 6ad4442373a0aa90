"""Running checks on a commit, and remembering how they came out on its files."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from adeproj.accounts.models import User
from adeproj.accounts.roles import Role
from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Refusal
from adeproj.projects.access import admit
from adeproj.projects.git import git
from adeproj.projects.models import Project
from adeproj.sandbox.provision import Provision
from adeproj.walls import refused_hosts
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.findings import FLAKY
from cto.delegation.checks.live_output import LiveOutput
from cto.delegation.checks.runner import run_checks
from cto.delegation.checks.schema import Check, Result
from cto.delegation.models import CheckedTree
from cto.delegation.verification import contexts

REMEMBERED_FOR = timedelta(days=30)
BASE_IS_TRUSTED_FOR = timedelta(minutes=15)
"""A base can turn red with no commit, as when a certificate expires, and a worker must not be blamed for that."""
ALREADY_PASSED = "It has already passed on the very same files."


@dataclass(frozen=True)
class Checker:
    """Runs a project's checks with one person's rights, for as long as a claim holds."""

    project: Project
    user: User
    claim: Claim
    show: Callable[[str], None] | None = None
    """Gets the output while the checks run."""

    def run(self, checks: list[Check], *, commit: str, base: str) -> list[Result]:
        """Run each check, and return the results in order."""
        return self._run(contexts.context_for(self.project, self.user, commit=commit, base=base), checks)

    def run_unless_passed(self, checks: list[Check], *, commit: str, base: str) -> list[Result]:
        """Run the checks that have not passed on this commit's files, and return the results of all."""
        context = contexts.context_for(self.project, self.user, commit=commit, base=base)
        known = [CheckedTree.objects.filter(pk=key, passed=True).first() for key in _keys(context, checks)]
        due = [check for check, earlier in zip(checks, known, strict=True) if not earlier]
        fresh = iter(self._run(context, due) if due else ())
        return [
            Result(check=check, outcome="passed", summary=ALREADY_PASSED, flaky=earlier.flaky)
            if earlier
            else next(fresh)
            for check, earlier in zip(checks, known, strict=True)
        ]

    def has_passed(self, check: Check, commit: str) -> bool:
        """Return whether a check passed when it last ran on this commit's files. Nothing is run."""
        context = contexts.context_for(self.project, self.user, commit=commit, base=commit)
        return CheckedTree.objects.filter(pk__in=_keys(context, [check]), passed=True).exists()

    def fails_on(self, check: Check, commit: str, *, afresh: bool = False) -> bool:
        """Return whether a check fails on a commit of a base branch. A recent result stands, unless `afresh`."""
        context = contexts.context_for(self.project, self.user, commit=commit, base=commit)
        recent = CheckedTree.objects.filter(checked_at__gt=timezone.now() - BASE_IS_TRUSTED_FOR)
        if not afresh and (earlier := recent.filter(pk__in=_keys(context, [check])).first()):
            return not earlier.passed
        return self._run(context, [check])[0].outcome == "failed"

    def _run(self, context: CheckContext, checks: list[Check]) -> list[Result]:
        if not any(check.commands for check in checks):
            return self._wait_for(replace(context, setup_command="", provision=Provision()), checks)
        keys = _keys(context, checks)
        results = self._wait_for(context, checks)
        CheckedTree.objects.filter(project=self.project, checked_at__lt=timezone.now() - REMEMBERED_FOR).delete()
        return [self._remember(key, result) for key, result in zip(keys, results, strict=True)]

    def _wait_for(self, context: CheckContext, checks: list[Check]) -> list[Result]:
        if self.show:
            output = LiveOutput()
            running = run_checks(replace(context, on_output=output.add), checks)
            results = self.claim.wait_for(output.shown_during(running, context, self.show))
        else:
            results = self.claim.wait_for(run_checks(context, checks))
        if any(result.outcome != "passed" for result in results):
            ask_about_hosts(self.project, self.user, context.allowlist.refused)
        return results

    def _remember(self, key: str, result: Result) -> Result:
        """Store a result, and return it, marked as flaky if it passes where it has failed."""
        passed = result.outcome == "passed"
        if result.outcome == "inconclusive" or (result.check.kind == "red_green" and not passed):
            return result  # a red_green can fail while its command passes
        if passed and not result.flaky and CheckedTree.objects.filter(pk=key, passed=False).exists():
            result = result.model_copy(update={"flaky": True, "summary": FLAKY})
        row = CheckedTree(key=key, project=self.project, passed=passed, flaky=result.flaky)
        CheckedTree.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["key"], update_fields=["passed", "flaky", "checked_at"]
        )
        return result


def ask_about_hosts(project: Project, user: User, hosts: Iterable[str]) -> None:
    """Ask an owner about each host that a setup or a check was refused."""
    with suppress(Refusal):  # whoever asked for the work has left the project
        for host in list(hosts):
            refused_hosts.ask_to_allow(admit(user, project.pk, Role.MEMBER), host)


def _keys(context: CheckContext, checks: list[Check]) -> list[str]:
    """Return a hash for each check, of all that could change its result. It is keyed, since secrets go into it."""
    tree = git(context.repository, "rev-parse", f"{context.commit}^{{tree}}")
    settings = (
        context.setup_command,
        context.seconds,
        sorted(context.allowlist.hosts),
        sorted(context.copied_files.items()),
    )
    shared = (
        str(context.repository),
        tree,
        settings,
        sorted(context.provision.env.items()),
        context.provision.services,
    )
    subjects = ((shared, check.once_landed.dump(), check.kind == "url" and context.commit) for check in checks)
    return [salted_hmac("checked-tree", repr(subject), algorithm="sha256").hexdigest() for subject in subjects]
