"""When work lands without a person's yes."""

from cto.delegation import standing
from cto.delegation.checks.schema import Check
from cto.delegation.models import Verification, WorkSettings


def may_land_by_itself(proof: Verification | None, rules: WorkSettings) -> bool:
    """The CTO chooses the other checks, so only the owners' own test command, with its tests intact, counts here."""
    if not (proof and rules.land_verified and rules.test_command):
        return False
    ran_the_suite = any(Check.parse(result["check"]) == standing.suite_check(rules) for result in proof.results)
    return proof.verdict == Verification.Verdict.VERIFIED and ran_the_suite and not proof.flagged_tests
