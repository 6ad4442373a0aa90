"""When work lands without a person's yes."""

from adeproj.chat.models import Turn
from adeproj.walls.models import Draft
from cto.delegation import standing
from cto.delegation.checks.schema import Check
from cto.delegation.models import Verification, WorkSettings

_NOT_WITHDRAWN = (*Turn.RAN, *standing.BUSY)


def may_land_by_itself(proof: Verification | None, rules: WorkSettings) -> bool:
    """The CTO chooses the other checks, so only the owners' own test command, with its tests intact, counts here."""
    if not (proof and rules.land_verified and rules.test_command):
        return False
    ran_the_suite = any(Check.parse(result["check"]) == standing.suite_check(rules) for result in proof.results)
    is_sound = proof.verdict == Verification.Verdict.VERIFIED and ran_the_suite and not proof.flagged_tests
    return is_sound and not _may_be_unwanted(proof)


def _may_be_unwanted(proof: Verification) -> bool:
    """Somebody has denied its landing, or has written to its worker since: that may be a correction."""
    denied = Draft.objects.filter(project=proof.delegation.lane.project_id, kind="land", status=Draft.Status.DENIED)
    later = standing.messages_of(proof.delegation).filter(position__gt=proof.through, status__in=_NOT_WITHDRAWN)
    return denied.filter(payload__commit=proof.commit).exists() or later.exists()
