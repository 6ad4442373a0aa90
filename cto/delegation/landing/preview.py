"""What a landing would do, as git and the checks have it now."""

from pathlib import Path

from adeproj.core.text import shorten, storable
from adeproj.projects.git import is_ancestor
from adeproj.projects.lanes import merging, reading, stacks
from adeproj.projects.models import Lane
from cto.delegation import work_status
from cto.delegation.acts.land import Change
from cto.delegation.checks.schema import Check, Result
from cto.delegation.landing import doubts
from cto.delegation.models import Delegation, Review, WorkSettings
from cto.delegation.review import findings
from cto.delegation.verification import red_base, verdicts

MOST_NAMED = 30


def checks_for_merge(delegation: Delegation | None, rules: WorkSettings) -> list[Check]:
    """Return the project's present test command, and those of the task's checks that run in a checkout."""
    own = [*map(Check.parse, delegation.checks)] if delegation else []
    suite = [work_status.suite_check(rules)] if rules.test_command else []
    return verdicts.once_landed([check for check in (*own, *suite) if check.commands])


def change_of(lane: Lane, commit: str, tip: str) -> Change:
    """Describe the landing of one of a lane's commits on a branch that is at `tip`."""
    root = Path(lane.project.root)
    parent = stacks.awaited_by(lane)
    fork = stacks.start_of(lane, commit, tip)
    files = reading.versions_changed(root, fork, commit, renames=True)  # as the Changes tab counts them
    behind = reading.count_commits(root, f"{commit}..{tip}")
    uncommitted = [each.path for each in reading.from_checkout(lane, lambda: reading.changes_in(lane.folder)) or ()]
    checks = checks_for_merge(work_status.worker_in(lane), WorkSettings.of(lane.project_id))
    # "Merge main" says nothing of what lands.
    latest = reading.commits_in(root, "--no-merges", f"{fork}..{commit}", limit=1)
    review = Review.objects.filter(delegation__lane=lane, commit=commit).last()
    return Change(
        subject=storable(shorten((latest or reading.commits_in(root, commit, limit=1))[0].title, 200)),
        start=fork,
        commits=reading.count_commits(root, f"{fork}..{commit}"),
        files=len(files),
        added=sum(file.added or 0 for file in files),
        removed=sum(file.removed or 0 for file in files),
        checks=[check.describe() for check in checks],
        behind=behind,
        conflicts=merging.try_merge(root, tip, commit).conflicts[:MOST_NAMED] if behind and not parent else [],
        left_behind=storable(uncommitted[:MOST_NAMED]),
        left_behind_count=len(uncommitted),
        after=parent and parent.name,
        review=findings.state_of(review) if review else "",
        findings=[finding.describe() for finding in findings.findings_in(review)],
    )


def describe_proof(lane: Lane | None, commit: str) -> str:
    if not (proof := lane and work_status.proof_of(lane, commit)):
        return "The server has not checked this commit."
    flagged = ", ".join(f"{flag['path']} ({flag['change']})" for flag in proof.flagged_tests)
    return f"{proof.verdict.title()}. {proof.reason}" + (f" It changed tests: {flagged}." if flagged else "")


def foreseen_doubt(lane: Lane, commit: str, into: str, tip: str) -> doubts.Doubt | None:
    """Return why the checks are not expected to prove this landing, if the server knows a reason."""
    if not checks_for_merge(work_status.worker_in(lane), WorkSettings.of(lane.project_id)):
        return doubts.NO_CHECKS
    proof = work_status.proof_of(lane, commit)
    results = [*map(Result.model_validate, proof.results)] if proof else []
    if doubt := doubts.cannot_run(results):
        return doubt
    is_verified = proof is not None and proof.verdict == proof.Verdict.VERIFIED
    if is_verified and is_ancestor(Path(lane.project.root), tip, commit):
        return None  # the merge is this very commit
    # Beneath a stacked lane, it may be the parent that fails.
    was_excused = any(result.fails_on_base for result in results) and not stacks.parent_of(lane)
    return doubts.red_base(into) if was_excused or red_base.is_known_red(lane.project_id, into, tip) else None
