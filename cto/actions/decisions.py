from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.wire import Args, Wire
from adeproj.projects.access import Member, project_command
from cto.actions.facts import Changed, RowId, noting_change
from cto.memory.decisions import notes, timeline
from cto.mirror.sync import fresh_seat


class ListDecisions(Args):
    dismissed: bool = False
    limit: int = Field(50, ge=1, le=500)
    offset: int = Field(0, ge=0, lt=2**31)


class OfTopic(Args):
    topic: str = Field("", max_length=200)
    """Any words. With none, the latest decisions on all topics are given."""


class OfDecision(Args):
    decision_id: RowId


class DismissDecision(OfDecision):
    dismissed: bool = True
    """False restores it."""


class DecisionDismissed(Wire):
    dismissed: bool


@project_command("cto.listDecisions", Role.VIEWER)
def list_decisions(member: Member, args: ListDecisions) -> timeline.DecisionList:
    """The noted decisions that wait to be kept or dismissed, or the dismissed ones."""
    seat = fresh_seat(member.project.id)
    return timeline.listed(seat, dismissed=args.dismissed, limit=args.limit, offset=args.offset)


@project_command("cto.getDecisionTimeline", Role.VIEWER)
def get_decision_timeline(member: Member, args: OfTopic) -> timeline.DecisionTimeline:
    """A topic's noted decisions and facts, oldest first, with what was overruled."""
    return timeline.timeline(fresh_seat(member.project.id), args.topic.strip())


@project_command("cto.keepDecision", Role.MEMBER, people_only=True)
def keep_decision(member: Member, args: OfDecision) -> Changed:
    """Save a noted decision as a fact. That corrects the fact which it replaces."""
    with noting_change(member) as changed:
        notes.keep(member.project.id, args.decision_id, member.user)
    return changed


@project_command("cto.dismissDecision", Role.MEMBER, people_only=True)
def dismiss_decision(member: Member, args: DismissDecision) -> DecisionDismissed:
    """Take a noted decision out of search and recall, or restore it."""
    notes.set_dismissed(member.project.id, args.decision_id, dismissed=args.dismissed)
    return DecisionDismissed(dismissed=args.dismissed)
