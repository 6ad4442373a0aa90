"""Telling the CTO of each landing, and of each failure to land."""

from django.db import transaction

from adeproj.accounts.models import User
from adeproj.chat.inputs.outward import least_entitled
from adeproj.chat.models import Turn
from adeproj.chat.transcript import eventlog
from adeproj.core.text import one_line
from adeproj.walls.models import Draft
from cto import seats
from cto.delegation import reports, work_status
from cto.delegation.models import Delegation, Landing

Status = Landing.Status
SENT_BACK = "It has gone back to its worker. The new commit is verified anew, and must be landed anew."
_WHAT_FOLLOWS: dict[str, str] = {
    Status.STOPPED: "Its draft waits for another yes.",
    Status.UNPROVEN: "A new draft says that it is unproven, and waits for a person's yes.",
}


def tell_of_landing(landing: Landing, *remarks: str) -> None:
    how = f"The merge was checked first. {landing.reason}" if landing.is_proven else f"It is unproven. {landing.reason}"
    headline = f"Landed on {landing.queue.branch} as {landing.merged[:10]}: {title_of(landing).rstrip('.')}."
    _tell(landing, headline, [one_line(how), *remarks])


def tell_of_no_landing(landing: Landing, what_follows: str) -> None:
    state = "Not landed yet" if landing.status == Status.HANDED_OVER else "Not landed"
    headline = f"{state} on {landing.queue.branch}: {title_of(landing)}, at {landing.commit[:10]}."
    lines = [one_line(landing.reason), *reports.outputs_for_cto(landing.results)]
    _tell(landing, headline, [*lines, what_follows or _WHAT_FOLLOWS.get(landing.status, "")])


@transaction.atomic
def tell_of_trouble(delegation: Delegation, problem: str) -> None:
    """Raise a hand, and tell the CTO, when work fails to land outside the queue."""
    reports.raise_hand(delegation, problem)
    lane = delegation.lane
    headline = f"Not landed on {lane.base_branch}: {one_line(lane.name).rstrip('.')}."
    lines = [one_line(problem), f"sessionId {delegation.pk}, laneId {lane.pk}."]
    reports.wake_cto(lane.project_id, delegation.asked_by, headline, lines, origin=reports.LANDING)


def lock_readers(landing: Landing) -> None:
    """Lock the chats that will be told. That must come before the locks of the queue and the landing."""
    if turn := _turn_that_asked(landing):
        eventlog.lock_session(turn.session_id)
    seats.lock_seat(landing.queue.project_id)


def title_of(landing: Landing) -> str:
    if landing.lane:
        return one_line(landing.lane.name)
    return one_line(landing.draft.payload["title"]) if landing.draft else ""


def _tell(landing: Landing, headline: str, lines: list[str]) -> None:
    draft = landing.draft
    delegation = work_status.worker_in(landing.lane)
    if delegation:
        lines.append(f"sessionId {delegation.pk}, laneId {delegation.lane_id}.")
    if draft and draft.decided_by:
        lines.append(f"{draft.decided_by} gave the yes" + (f", and adds: {draft.note}" if draft.note else "."))
    if author := _author_for(landing, delegation.asked_by if delegation else None):
        reports.wake_cto(
            landing.queue.project_id, author, headline, lines, origin=reports.LANDING, also=_turn_that_asked(landing)
        )


def _author_for(landing: Landing, workers_owner: User | None) -> User | None:
    """Return the person with whose rights the CTO reads the report."""
    if landing.draft:
        return least_entitled(landing.draft)
    about_lane = Draft.objects.filter(project=landing.queue.project_id, payload__laneId=str(landing.lane_id))
    return workers_owner or next((draft.asked_for for draft in about_lane.reverse()[:1]), None)


def _turn_that_asked(landing: Landing) -> Turn | None:
    turn_id = landing.draft and landing.draft.turn_id
    return Turn.objects.filter(pk=turn_id).first() if turn_id else None
