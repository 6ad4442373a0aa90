"""Moving a delegation on. Each step reads what is to be done from the rows, so a crash costs only a repeat."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adeproj.chat.models import Turn
from adeproj.chat.sessions.orders import ORDER
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue, recovery
from adeproj.core.background import jobs
from adeproj.core.background.jobs import Claim
from adeproj.core.errors import Conflict, Refusal
from adeproj.projects.lanes import kept_stashes, reading
from adeproj.projects.topics import announce_project
from cto.delegation import prerequisites, reports, work_status
from cto.delegation.environment import lanes
from cto.delegation.landing import automatic, cards, following
from cto.delegation.models import Delegation, Review, Verification, WorkSettings
from cto.delegation.pull_requests import delivery, watching
from cto.delegation.review import reviewer
from cto.delegation.verification import live, verdicts

Verdict = Verification.Verdict
MOST_RESTARTS = 3
WHILE_BUSY = timedelta(seconds=30)  # a message that is cancelled ends no turn, so nothing would tell us
WHILE_BLOCKED = timedelta(seconds=30)  # a merge that a person makes with git tells the server nothing
WHILE_OTHERS_ARE_CHECKED = timedelta(seconds=2)


def advance(key: UUID, claim: Claim) -> timedelta | None:
    delegation = Delegation.objects.select_related("session", "asked_by", "lane__project").get(pk=key)
    if delegation.is_blocked and not prerequisites.release(delegation, claim):
        return None if delegation.lane.deleted_at else WHILE_BLOCKED
    if delegation.needs_setup:
        if _must_wait_its_turn(delegation):
            return WHILE_OTHERS_ARE_CHECKED
        lanes.set_up(delegation, claim)
    has_followed = following.follow_for(delegation)
    cards.withdraw_outdated(delegation.lane.project_id)
    if work_status.is_busy(delegation):
        return WHILE_BUSY
    turns = work_status.unchecked_turns(delegation)
    if turns:
        with suppress(Refusal, OSError):  # the checks say what is wrong with a lane
            kept_stashes.keep(delegation.lane)
    if delegation.recheck or (turns and not work_status.was_stopped(turns[-1])):
        if turns and _was_cut_off(turns[-1]) and work_status.restarts_of(delegation) < MOST_RESTARTS:
            return _restart(delegation, turns[-1])
        if _must_wait_its_turn(delegation):
            return WHILE_OTHERS_ARE_CHECKED
        _verify(delegation, claim, turns, has_followed=has_followed)
    for proof in delegation.verifications.filter(passed_on=False):
        if proof.verdict == Verdict.VERIFIED and not proof.live:
            if reviewer.review(delegation, proof, claim):
                return WHILE_BUSY
            delegation.lane.refresh_from_db()  # it may have landed meanwhile
            if not work_status.is_called_off(delegation):
                delivery.deliver(delegation, proof)
        reports.tell_cto(delegation, proof)
    delivery.resume(delegation)
    if delegation.live_until:
        return live.watch(delegation, claim)
    pauses = (watching.watch(delegation), automatic.consider(delegation), following.look_again(delegation.lane))
    return min(filter(None, pauses), default=None)


def _was_cut_off(turn: Turn) -> bool:
    return turn.status == Turn.Status.INTERRUPTED and not turn.interrupt_requested


@transaction.atomic
def _restart(delegation: Delegation, turn: Turn) -> timedelta:
    session = eventlog.lock_session(delegation.pk)
    if not work_status.is_busy(delegation):
        queue.continue_turn(session, turn, recovery.CARRY_ON)
    return WHILE_BUSY


def _must_wait_its_turn(delegation: Delegation) -> bool:
    """Setups and checks weigh as much as workers, so they have the same cap."""
    project_id = delegation.lane.project_id
    claimed = Delegation.objects.filter(lane__project=project_id, claimed_until__gt=timezone.now())
    claimed = claimed.exclude(reviews__status=Review.Status.RUNNING)  # these only wait for a model
    return claimed.filter(due_at__lt=delegation.due_at).count() >= WorkSettings.of(project_id).max_workers


def _origin_of(turn: Turn) -> str:
    """Return a turn's origin. One that carries on with the reviewer's findings is about those, and no new task."""
    return work_status.FINDINGS if turn.resumes and turn.resumes.origin == work_status.FINDINGS else turn.origin


def _look(delegation: Delegation, claim: Claim, turns: list[Turn], attempt: int) -> verdicts.Judgement | None:
    origins = set(map(_origin_of, turns))
    commit = delegation.start_commit
    try:
        commit = reading.head_of(delegation.lane)
        last = work_status.latest_proof(delegation)
        if last and last.commit == commit and not delegation.recheck:
            if not origins & {ORDER, work_status.FAILURE, queue.CONTINUATION}:
                return None  # a person may only have had a question, or the worker may disagree with a finding
            if delegation.verifications.filter(commit=commit, verdict=Verdict.VERIFIED).exists():
                was_sent_back = origins == {work_status.FAILURE}
                unmet = "what kept it from landing is not mended" if was_sent_back else "its new task is not proved"
                raise Conflict(f"It has committed nothing since this commit was verified, so {unmet}.")
        with jobs.faults_as_refusals():
            return verdicts.prove(delegation, claim, commit, attempt)
    except Refusal as refusal:
        about = {"attempt": attempt, "commit": commit, "base": delegation.start_commit, "reason": str(refusal)}
        return verdicts.Judgement(Verification(delegation=delegation, verdict=Verdict.INCONCLUSIVE, **about), [])


def _verify(delegation: Delegation, claim: Claim, turns: list[Turn], *, has_followed: bool) -> None:
    found = _look(delegation, claim, turns, attempt := work_status.attempt_of(delegation))
    with transaction.atomic():
        session = eventlog.lock_session(delegation.pk)  # first, as when the worker's turn ends
        with claim.holding():
            through = turns[-1].position if turns else delegation.checked_through
            Delegation.objects.filter(pk=delegation.pk).update(checked_through=through, recheck=False)
        if found:
            proof, finished = found.proof, turns[-1].status == Turn.Status.COMPLETED if turns else has_followed
            proof.through = through
            has_attempts = attempt < WorkSettings.of(delegation.lane.project_id).max_attempts
            proof.passed_on = proof.verdict == Verdict.FAILED and finished and has_attempts and not delegation.for_queue
            if turns and not finished:
                proof.verdict, proof.reason = Verdict.INCONCLUSIVE, f"{reports.how_it_broke(turns[-1])} {proof.reason}"
            # One whose findings went back to the worker was never reported, and this one takes its place.
            delegation.verifications.filter(passed_on=False, live=False).update(passed_on=True)
            found.store()
            reviewer.request(proof)
            if proof.passed_on:
                author = turns[-1].author if turns else delegation.asked_by
                again = Turn(author=author, text=reports.for_worker(proof), origin=work_status.FAILURE)
                queue.add_message(session, again)
        announce_project(delegation.lane.project_id)
