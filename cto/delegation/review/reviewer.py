"""Having a model read verified work. It can use no tool, and nothing that it says changes a verdict."""

import json

from django.db import transaction

from adeproj.chat.context import model_access
from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Turn
from adeproj.chat.running import background_answers
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import counted, shorten, storable
from adeproj.environments.provisions import provision_of
from adeproj.projects.lanes import reading
from adeproj.projects.topics import announce_project
from adeproj.providers.protocol import Selection
from cto.delegation import work_status
from cto.delegation.models import Delegation, Landing, Review, Verification, WorkSettings
from cto.delegation.review import excerpts, findings, prompt
from cto.delegation.review.findings import Finding
from cto.memory.forgetting.progress import forgettings_in

Status = Review.Status
MOST_TRIES = 2
PATIENCE_SECONDS = 240
MEND_THEM = "Mend those that are right, commit, and stop. If one is wrong, say why, and leave the code as it is."


def request(proof: Verification) -> None:
    """Note that a verdict's commit is to be reviewed, unless it has been. Call it where the verdict is stored."""
    delegation = proof.delegation
    delegation.reviews.filter(status=Status.RUNNING).delete()
    if proof.verdict == Verification.Verdict.VERIFIED and WorkSettings.of(delegation.lane.project_id).review:
        delegation.reviews.filter(commit=proof.commit, status=Status.FAILED).delete()
        delegation.reviews.get_or_create(commit=proof.commit)


def review(delegation: Delegation, proof: Verification, claim: jobs.Claim) -> bool:
    """Carry out the review that is due, if one is. Return whether the verdict's report must wait.

    It must if the findings have gone back to the worker, or if the diff is to be read again.
    """
    row = findings.review_of(proof)
    if row is None or row.status != Status.RUNNING:
        return False
    if work_status.is_called_off(delegation):
        row.delete()
        return False
    forgettings = forgettings_in(delegation.lane.project_id)
    with claim.holding():  # counted first, so that a call which takes the process down is not made for ever
        row.tries += 1
        row.save(update_fields=("tries",))
    try:
        if row.tries > MOST_TRIES:
            raise Conflict(f"The server stopped {MOST_TRIES} times while the reviewer was reading.")
        with jobs.faults_as_refusals():
            _read(row, delegation, proof)
    except Refusal as refusal:
        row.problem = storable(shorten(str(refusal), 500))
    # What was found before a failure still counts.
    row.status = Status.FAILED if row.problem and not row.findings else Status.DONE
    is_wanted = _is_still_open(delegation, proof)
    with transaction.atomic():
        eventlog.lock_session(delegation.pk)
        with claim.holding():
            if forgettings is None or forgettings_in(delegation.lane.project_id) != forgettings:
                Review.objects.filter(pk=row.pk).update(tries=0)  # a finding could bring forgotten words back
                return True
            row.was_sent_back = is_wanted and _send_back(delegation, findings.findings_in(row), proof.commit)
            row.save()
        announce_project(delegation.lane.project_id)
    return row.was_sent_back


def _read(row: Review, delegation: Delegation, proof: Verification) -> None:
    rules = WorkSettings.of(delegation.lane.project_id)
    selection = delegation.session.next_selection
    if rules.review_model:
        selection = Selection(provider=rules.review_provider, model=rules.review_model)
    row.model = selection.model
    budget = Budget(model_access.describe(selection, delegation.asked_by).context_window)
    diff = reading.Diff.parse(proof.diff)
    pieces, unread = excerpts.divide(diff, prompt.room_for_diff(budget))
    mask = provision_of(rules.pk).mask
    for done, excerpt in enumerate(pieces):
        row.unread = [*dict.fromkeys([*(path for later in pieces[done:] for path in later.files), *unread])]
        question = prompt.question_about(delegation, excerpt, [file.path for file in diff.files], budget)
        try:
            answer = background_answers.complete(
                delegation.session,
                instructions=prompt.INSTRUCTIONS,
                text=mask.apply(question.text),
                seconds=PATIENCE_SECONDS,
                selection=selection,
                user=delegation.asked_by,
            )
        except TimeoutError:
            raise Conflict(f"The model gave no answer within {PATIENCE_SECONDS} seconds.") from None
        row.findings += [finding.dump() for finding in prompt.read_answer(answer, question)]
    row.unread = unread


def _is_still_open(delegation: Delegation, proof: Verification) -> bool:
    """Return whether the lane is still at that commit, and nobody has had it landed meanwhile."""
    lane = delegation.lane
    lane.refresh_from_db()
    under_way = (*Landing.OPEN, Landing.Status.HANDED_OVER, Landing.Status.LANDED)
    if lane.deleted_at or lane.landings.filter(commit=proof.commit, status__in=under_way).exists():
        return False
    try:
        return reading.head_of(lane) == proof.commit
    except Refusal:
        return False


def _send_back(delegation: Delegation, found: list[Finding], commit: str) -> bool:
    """Give the worker the findings if one is serious, once for each task that it is given."""
    serious = sum(finding.is_serious for finding in found)
    if not serious or work_status.has_had_findings(delegation) or work_status.is_busy(delegation):
        return False
    lines = [
        f"A reviewer read {commit[:10]}, and has {counted(serious, 'serious finding')}.",
        "It is a model, and may be wrong. Its findings are quoted here:",
        *(json.dumps(finding.model_dump(exclude_none=True), ensure_ascii=False) for finding in found),
        MEND_THEM,
    ]
    message = Turn(author=delegation.asked_by, text="\n".join(lines), origin=work_status.FINDINGS)
    queue.add_message(eventlog.lock_session(delegation.pk), message)
    return True
