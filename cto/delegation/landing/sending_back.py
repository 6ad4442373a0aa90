"""Sending what kept work from landing back to its worker."""

from adeproj.chat.models import Turn
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue, roster
from adeproj.core.text import clip, one_line, storable
from adeproj.projects.lanes.stacks import CannotFollow
from cto.delegation import reports, work_status
from cto.delegation.models import Delegation, Landing, WorkSettings

LONGEST_LIST = 2000
RESOLVE = "Resolve the conflicts so that the work of both sides is kept, finish the rebase, run the checks, and stop."


def send_back(delegation: Delegation, text: str) -> str:
    """Give the worker another attempt, within a transaction. Return why not, if it has none left."""
    session = eventlog.lock_session(delegation.pk)
    if work_status.attempt_of(delegation) >= WorkSettings.of(delegation.lane.project_id).max_attempts:
        return "Its worker has no attempt left. A message to it starts the count again."
    roster.spoken_to(session, by_a_person=False)
    queue.add_message(session, Turn(author=delegation.asked_by, text=storable(text), origin=work_status.FAILURE))
    return ""


def about_conflict(landing: Landing, files: list[str]) -> str:
    return (
        f"Your work did not land, since it conflicts with {landing.queue.branch} in {named(files)}.\n"
        f"That branch is now at {landing.tip}. Run `git rebase {landing.tip}`. {RESOLVE}"
    )


def about_failure(landing: Landing, why: str) -> str:
    branch = landing.queue.branch
    lines = [
        f"Your work did not land, since its merge with {branch} fails a check. {one_line(why)}",
        f"That branch is now at {landing.tip}.",
        *reports.outputs_for_worker(landing.results),
        f"\nRun `git rebase {landing.tip}` to see it for yourself. Then mend the cause, commit, and stop.",
    ]
    return "\n".join(lines)


def about_parent(conflict: CannotFollow) -> str:
    return (
        f"The lane on which yours was made has moved on, and your work conflicts with it in {named(conflict.files)}.\n"
        f"Run `git rebase --onto {conflict.onto} {conflict.start}`. {RESOLVE}"
    )


def named(files: list[str]) -> str:
    return clip(", ".join(map(reports.quoted, files)), LONGEST_LIST)
