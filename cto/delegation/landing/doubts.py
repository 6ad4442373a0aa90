"""Why checks that have not failed still do not prove a landing."""

from dataclasses import dataclass
from typing import Literal

from cto.delegation.checks.schema import Result

DoubtKind = Literal["no_checks", "cannot_run", "red_base", "flaky"]


@dataclass(frozen=True)
class Doubt:
    kind: DoubtKind
    reason: str

    @property
    def for_draft(self) -> dict[str, str]:
        return {"doubt": self.kind, "unproven": self.reason}


NO_CHECKS = Doubt("no_checks", "It has no checks, and the project has no test command.")


def red_base(branch: str) -> Doubt:
    return Doubt("red_base", f"{branch} is red: it fails the project's test command without this work too.")


def cannot_run(results: list[Result]) -> Doubt | None:
    stuck = next((each for each in results if each.outcome == "inconclusive" and not each.fails_on_base), None)
    return Doubt("cannot_run", f"A check could not run. {stuck.summary}") if stuck else None


def about_merge(results: list[Result], branch: str, *, has_yes: bool) -> Doubt | None:
    """Return the doubt that a merge's results leave, or None if they prove it. A person's yes outweighs flakiness."""
    if not results:
        return NO_CHECKS
    if doubt := cannot_run(results):
        return doubt
    if any(result.fails_on_base for result in results):
        return red_base(branch)
    if not has_yes and (flaky := next((result for result in results if result.flaky), None)):
        return Doubt("flaky", f"On the merge, this check is flaky: {flaky.check.describe()}.")
    return None
