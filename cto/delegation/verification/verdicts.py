"""The server's own look at a worker's commit."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from django.urls import reverse

from adeproj.core.background.jobs import Claim
from adeproj.core.text import storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.git import is_ancestor
from adeproj.projects.git.failures import joined
from adeproj.projects.lanes import folders, reading, stacks
from cto.delegation import work_status
from cto.delegation.checks.schema import Check, Result
from cto.delegation.checks.weakening.tests_touched import flagged_tests, is_test_file
from cto.delegation.models import Delegation, Screenshot, Verification, WorkSettings
from cto.delegation.verification import red_base
from cto.delegation.verification.checker import Checker

Verdict = Verification.Verdict
MOST_NAMED = 30
INTERFACE_FILES = frozenset(
    (
        *(".html", ".htm", ".css", ".scss", ".sass", ".less", ".jsx", ".tsx", ".vue", ".svelte", ".astro"),
        *(".erb", ".haml", ".slim", ".heex", ".hbs", ".ejs", ".njk", ".jinja", ".jinja2", ".twig", ".cshtml", ".razor"),
    )
)


@dataclass(frozen=True)
class Judgement:
    """A verification that is yet to be stored, with the results of its checks."""

    proof: Verification
    results: list[Result]

    def store(self) -> None:
        self.proof.reason = storable(self.proof.reason)
        self.proof.save(force_insert=True)
        for result in self.results:
            shots = [Screenshot.objects.create(verification=self.proof, png=png) for png in result.screenshots]
            links = [reverse("screenshot", args=[shot.pk]) for shot in shots]
            self.proof.results.append(storable(result.dump()) | {"screenshotUrls": links})
        self.proof.save(update_fields=("results",))


def prove(delegation: Delegation, claim: Claim, commit: str, attempt: int) -> Judgement:
    lane, root = folders.restore(delegation.lane), Path(delegation.lane.project.root)
    checks, fork = work_status.checks_of(delegation), reading.fork_point(lane, commit)
    # What an earlier worker did in the lane is not this one's work.
    start = delegation.start_commit
    base = start if is_ancestor(root, fork, start) and is_ancestor(root, start, commit) else fork
    diff = reading.diff_of(root, base, commit)
    left_out = [change.path for change in reading.changes_in(lane.folder)][:MOST_NAMED]
    unfinished = reading.operation_in(lane.folder)
    due = [check for check in checks if diff.files and not unfinished and not check.is_of_live_site]
    if delegation.verifications.filter(commit=lane.landed_commit, verdict=Verdict.VERIFIED).exists():
        due = once_landed(due)
    checker = Checker(lane.project, delegation.asked_by, claim)
    results = checker.run(due, commit=commit, base=base) if due else []
    excusable = red_base.excusable_check(delegation, delegation.test_command)
    results = red_base.excuse(checker, results, excusable, fork, stacks.target_of(lane), afresh=delegation.recheck)
    if not stacks.parent_of(lane):
        results = red_base.judge_by_merge(checker, results, commit, lane.base_branch)
    verdict, reason = verdict_of(results) if diff.files else _without_a_diff(checks, left_out)
    if unfinished:  # its commit may hold only a part of the work
        verdict, reason = Verdict.FAILED, f"A {unfinished} is still under way in the lane. Finish or abort it."
    suite_command = WorkSettings.of(lane.project_id).test_command
    mask = provision_of(lane.project_id).mask
    diff.patch = mask.apply_to_start(diff.patch, is_cut=diff.truncated)
    proof = Verification(
        delegation=delegation,
        attempt=attempt,
        commit=commit,
        base=base,
        verdict=verdict,
        reason=reason,
        diff=storable(mask.apply_within(diff.dump())),
        flagged_tests=[flag.dump() for flag in flagged_tests(root, fork, commit, suite_command)],
        uncommitted=left_out,
        changes_interface=any(check.kind == "journey" for check in checks) or any(map(_is_interface, diff.files)),
    )
    return Judgement(proof, results)


def verdict_of(results: list[Result]) -> tuple[Verification.Verdict, str]:
    for verdict in (Verdict.FAILED, Verdict.INCONCLUSIVE):
        if found := [result for result in results if result.outcome == verdict.value]:
            return verdict, joined(*(f"Expected: {result.check.describe()}. {result.summary}" for result in found))
    if not results:
        advice = "Once an owner has accepted the project's environment, check it again."
        return Verdict.INCONCLUSIVE, f"It has no check that can run yet, and the project has no test command. {advice}"
    passed = "Its check passed." if len(results) == 1 else f"All {len(results)} checks passed."
    if flaky := ", ".join(result.check.describe() for result in results if result.flaky):
        passed += f" This is flaky, since it failed and then passed unchanged: {flaky}."
    return Verdict.VERIFIED, passed


def once_landed(checks: list[Check]) -> list[Check]:
    """Return what these checks ask of a commit whose base may have the work already, each once."""
    kept = [check.once_landed for check in checks]
    return [check for at, check in enumerate(kept) if check not in kept[:at]]


def _without_a_diff(checks: list[Check], left_out: list[str]) -> tuple[Verification.Verdict, str]:
    """With no checks either, it may have been a question that the worker was to answer."""
    if left_out:
        return Verdict.FAILED, "Nothing was committed, though files were changed."
    return Verdict.FAILED if checks else Verdict.INCONCLUSIVE, "Nothing was changed, so there is nothing to verify."


def _is_interface(file: reading.FileDiff) -> bool:
    return PurePosixPath(file.path).suffix.lower() in INTERFACE_FILES and not is_test_file(file.path)
