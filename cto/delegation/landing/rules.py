"""When work lands without a person's yes."""

from adeproj.chat.models import Turn
from adeproj.projects.lanes import stacks
from adeproj.projects.lanes.status import LaneStatus
from cto.delegation import work_status
from cto.delegation.checks.schema import Check
from cto.delegation.models import Verification, WorkSettings
from cto.delegation.plans import consent as plan_consent
from cto.delegation.pull_requests import clearance
from cto.delegation.records import WorkRecords
from cto.delegation.review import findings

_NOT_WITHDRAWN = (*Turn.RAN, *work_status.BUSY)


def may_land_by_itself(proof: Verification | None, rules: WorkSettings) -> bool:
    return proof is not None and is_allowed(proof, rules) and not obstacle_to(proof, rules)


def rule_for(proof: Verification | None, rules: WorkSettings) -> str | None:
    """Return the audit log's name for the rule under which the work lands by itself, if it does."""
    if not may_land_by_itself(proof, rules):
        return None
    return "verified-lands" if _owners_allow(rules) else "approved-plan"


def obstacle_to(
    proof: Verification, rules: WorkSettings, records: WorkRecords | None = None, status: LaneStatus | None = None
) -> str | None:
    """Return why verified work needs a yes, although an owner, or its plan, lets such work land by itself.

    A list passes the `records` and the `status` that its rows share.
    """
    if not is_allowed(proof, rules):
        return None
    records = records or WorkRecords([proof.delegation])
    # The CTO chooses the other checks, so only the owners' own command, with its tests intact, counts here.
    checks = [Check.parse(result["check"]) for result in proof.results]
    if rules.test_command and work_status.suite_check(rules) not in checks:
        return "the project's present test command was not among its checks"
    if by_plan := plan_consent.obstacle_to(proof.delegation, records, is_only_yes=not _owners_allow(rules)):
        return by_plan
    if by_review := findings.obstacle_to(proof, records):
        return by_review
    if proof.flagged_tests:
        return "it changed tests"
    if any(result.get("flaky") for result in proof.results):
        return "one of its checks is flaky"
    lane = proof.delegation.lane
    if proof.commit == lane.landed_commit:
        return "its landing has been taken out of the base again"
    if (status or stacks).inherits_commits(lane, proof.commit):
        return "it brings along commits of a deleted lane, or some that were taken out of the base"
    if on_github := clearance.obstacle_in(records.open_pulls.get(lane.pk)):
        return on_github
    if proof.uncommitted:
        return "files in its lane are neither committed nor ignored by git"
    if proof.commit in records.denied_commits:
        return "its landing was denied"
    if any(each.commit == proof.commit and each.was_cancelled for each in records.landings[lane.pk]):
        return "a person took it out of the queue"
    messages = records.messages[proof.delegation_id]
    if any(turn.position > proof.through and turn.status in _NOT_WITHDRAWN for turn in messages):
        return "somebody has written to its worker since, which may be a correction"
    return None


def is_allowed(proof: Verification, rules: WorkSettings) -> bool:
    """Return whether such work lands by itself, if there is no obstacle."""
    is_verified = proof.verdict == Verification.Verdict.VERIFIED
    return is_verified and (_owners_allow(rules) or plan_consent.is_given(proof.delegation))


def _owners_allow(rules: WorkSettings) -> bool:
    return bool(rules.land_verified and rules.test_command)
