"""After a landing: does the live site serve the merged commit, and does the journey pass there?"""

from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import roster
from adeproj.core.background import jobs
from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Refusal
from adeproj.projects.git import commit_of, is_ancestor
from adeproj.projects.models import Lane
from cto.delegation import reports
from cto.delegation.checks.kinds.sites import hashes_in
from cto.delegation.checks.schema import Check, Result
from cto.delegation.models import Delegation, Verification, WorkSettings
from cto.delegation.verification import verdicts
from cto.delegation.verification.checker import Checker

Verdict = Verification.Verdict
PATIENCE = timedelta(hours=1)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=1)
MOST_HASHES = 10
NO_JOURNEY = "The live site serves the commit, but no journey was among the checks."


def watch(delegation: Delegation, claim: Claim) -> timedelta | None:
    assert delegation.live_until is not None
    lane, rules = delegation.lane, WorkSettings.of(delegation.lane.project_id)
    left, results = delegation.live_until - timezone.now(), list[Result]()

    def run(checks: list[Check], commit: str = lane.merge_commit) -> list[Result]:
        with jobs.faults_as_refusals():
            return Checker(lane.project, delegation.asked_by, claim).run(checks, commit=commit, base=commit)

    try:
        results = run(gives_commit := [Check(kind="url", url=rules.live_commit_path, header=rules.live_commit_header)])
        if results[0].outcome == "failed" and (later := _later_commit_in(results[0].output, lane)):
            results = run(gives_commit, later)
        if results[0].outcome == "passed":
            results += run(journeys) if (journeys := _journeys(delegation)) else []
            verdict, reason = verdicts.verdict_of(results) if journeys else (Verdict.INCONCLUSIVE, NO_JOURNEY)
        elif left > timedelta() and rules.live_url:
            return min(max((PATIENCE - left) / 4, SHORTEST_PAUSE), LONGEST_PAUSE)
        else:
            verdict, reason = Verdict.INCONCLUSIVE, f"The live site has not come to serve it. {results[0].summary}"
    except Refusal as refusal:
        verdict, reason = Verdict.INCONCLUSIVE, str(refusal)
    about = {"commit": lane.merge_commit, "base": lane.base_commit, "verdict": verdict, "reason": reason}
    found = verdicts.Judgement(Verification(delegation=delegation, live=True, attempt=1, **about), results)
    with transaction.atomic():
        session = eventlog.lock_session(delegation.pk)
        with claim.holding():
            Delegation.objects.filter(pk=delegation.pk).update(live_until=None)
        found.store()
        if verdict == Verdict.VERIFIED:
            roster.settle(session, "server", f"Live as {lane.merge_commit[:10]}")
    reports.tell_cto(delegation, found.proof)
    return None


def _later_commit_in(text: str, lane: Lane) -> str:
    """One deployment may bring several landings."""
    root = Path(lane.project.root)
    known = filter(None, (commit_of(root, each) for each in hashes_in(text)[:MOST_HASHES]))
    return next((commit for commit in known if is_ancestor(root, lane.merge_commit, commit)), "")


def _journeys(delegation: Delegation) -> list[Check]:
    """With nothing to serve, a path is one on the live site."""
    checks = map(Check.parse, delegation.checks)
    return [Check.parse(check.dump() | {"serve": ""}) for check in checks if check.kind == "journey"]
