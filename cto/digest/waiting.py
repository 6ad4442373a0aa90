"""What waits for one person."""

from django.db.models import Exists, F, OuterRef

from adeproj.accounts.roles import Role
from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.projects.access import Member
from adeproj.walls.acts.base import KINDS, card_of
from adeproj.walls.models import Draft
from cto import attention
from cto.delegation.models import Landing, Plan, Verification
from cto.delegation.summaries import Summarizer, chats_of
from cto.digest.items import MOST_ITEMS, DigestItem, DigestList, merged, page_url

MOST_UNLANDED = 30


def waiting_for(member: Member) -> DigestList:
    """Return what this person has the role to deal with, and their own verified work that nobody has landed."""
    if not member.role.includes(Role.MEMBER):
        return merged()
    by_key = {each.key: each for each in reversed(attention.waiting_in(member.project.pk))}
    theirs = [each for each in by_key.values() if _may_deal_with(member, each)]
    theirs.sort(key=lambda each: each.since, reverse=True)
    return merged(DigestList(items=[*map(_described, theirs[:MOST_ITEMS])], total=len(theirs)), _unlanded(member))


def _may_deal_with(member: Member, waiting: attention.Waiting) -> bool:
    return not isinstance(waiting.row, Draft) or member.role.includes(KINDS[waiting.row.kind].decided_by)


def _described(waiting: attention.Waiting) -> DigestItem:
    match waiting.row:
        case Draft() as draft:
            title = card_of(draft.kind, draft.payload).headline
        case PendingInput() as card:
            title = card.turn.session.title
        case Turn() as turn:
            title = turn.session.title
        case Session() as chat:
            title = chat.title
        case Plan() as plan:
            title = plan.title
        case _:
            title = ""
    return DigestItem.of(title or waiting.headline, waiting.headline if title else "", waiting.since, waiting.url)


def _unlanded(member: Member) -> DigestList:
    project = member.project
    drafts = Draft.objects.filter(project=project, status__in=Draft.OPEN)
    has_a_draft = set(drafts.values_list("payload__laneId", flat=True))
    verified = Verification.objects.filter(delegation=OuterRef("pk"), verdict=Verification.Verdict.VERIFIED)
    chats = chats_of(project).filter(
        Exists(verified.exclude(commit=F("delegation__lane__landed_commit"))),
        delegation__asked_by=member.user,
        archived_at=None,
        lane__archived_at=None,
        lane__deleted_at=None,
    )
    items = []
    for work in Summarizer(project).all_work(chats[:MOST_UNLANDED]):
        progress = work.delegation
        if not (progress and progress.proof and progress.stage == "verified") or str(work.lane.lane_id) in has_a_draft:
            continue
        is_on_its_way = progress.landing and progress.landing.status != Landing.Status.WITHDRAWN
        if not is_on_its_way and work.lifecycle.phase not in ("settled", "needs_you"):
            url = page_url("work", project.pk, chat=work.session_id, tab="changes")
            items.append(DigestItem.of(work.title, "It is verified, and has not landed.", progress.proof.at, url))
    return DigestList(items=items, total=len(items))
