"""Domain agents and experts."""

from typing import Annotated, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import AfterValidator, Field, StringConstraints

from adeproj.chat.models import Turn
from adeproj.chat.sessions import services as sessions
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue, recovery, roster
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, EditConflict, InvalidArgument, NotFound
from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line
from adeproj.core.wire import Args
from adeproj.projects.access import Member
from adeproj.providers import runtimes
from adeproj.providers.protocol import Selection
from adeproj.search.text.terms import telling_terms
from cto import seats
from cto.identity.model_choice import likely_model
from cto.orchestration import alerts, chats, setup
from cto.orchestration.models import AGENT, Agent, Alert, Message

MOST_AGENTS, MOST_PROPOSED = 50, 5
LONGEST_NOTES = 8000
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40), AfterValidator(one_line)]
Scope = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), AfterValidator(one_line)]
Notes = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_NOTES), AfterValidator(mask)]


class Description(Args):
    kind: Agent.Kind = Agent.Kind.DOMAIN
    name: Name
    scope: Scope
    """What it owns, or an expert's topics"""
    rules: Notes = ""


class Changes(Args):
    """Fields that are left out stay as they are."""

    name: Name | None = None
    scope: Scope | None = None
    rules: Notes | None = None
    state: Notes | None = None
    enabled: bool | None = Field(None, strict=True)
    model: Selection | None = None
    """Null makes it follow the CTO's."""
    base: dict[Literal["name", "scope", "rules", "state"], str] = Field(default_factory=dict)
    """The changed fields as the caller last saw them. One that has changed since is refused as `edit_conflict`."""


def agents_of(project_id: UUID) -> QuerySet[Agent]:
    return Agent.objects.filter(project=project_id)


def get(project_id: UUID, key: UUID) -> Agent:
    if agent := agents_of(project_id).filter(pk=key).first():
        return agent
    raise NotFound("This project has no such agent.")


def find(project_id: UUID, wanted: str) -> Agent:
    """By its name, or by one of an expert's topics."""
    agents, key = list(agents_of(project_id).filter(proposed=False)), one_line(wanted).casefold()
    named = [each for each in agents if each.name.casefold() == key]
    experts = [each for each in agents if each.kind == Agent.Kind.EXPERT and key in _topics_of(each)]
    if found := named or sorted(experts, key=lambda each: not each.enabled):
        return found[0]
    names = ", ".join(each.name for each in agents) or "none yet"
    raise NotFound(f"No agent has the name or the topic {wanted!r}. There are: {names}.")


def similar_to(project_id: UUID, described: Description) -> list[Agent]:
    terms = set(telling_terms(f"{described.name} {described.scope}"))
    shared = {each: terms & set(telling_terms(f"{each.name} {each.scope}")) for each in agents_of(project_id)}
    return sorted((each for each in shared if shared[each]), key=lambda each: -len(shared[each]))[:5]


def create(owner: Member, described: Description) -> Agent:
    agent = _new(owner, described)
    agent.chat = chats.create(owner, AGENT, agent.name)
    agent.save(force_insert=True)
    return agent


def propose(member: Member, described: Description) -> Agent:
    seat = seats.lock_seat(member.project.pk)
    agent = _new(member, described)
    if agents_of(seat.pk).filter(proposed=True).count() >= MOST_PROPOSED:
        raise Conflict(f"{MOST_PROPOSED} proposed agents already wait for an owner.")
    agent.proposed, agent.enabled = True, False
    agent.save(force_insert=True)
    who = "The CTO" if member.turn_id else member.user.username
    alerts.tell(
        seat, Alert.Topic.AGENTS, agent.pk, f"{who} proposes the agent {agent.name}. An owner can switch it on."
    )
    return agent


def update(owner: Member, key: UUID, changes: Changes) -> Agent:
    was_on = (agent := _locked(owner, key)).enabled
    for field, seen in changes.base.items():
        if (now := getattr(agent, field)) not in (seen, getattr(changes, field)):
            raise EditConflict(f"This agent's {field} changed meanwhile, to: “{now}”")
    if changes.name:
        _check_name(agent, changes.name)
    for name, value in changes.model_dump(by_alias=False, exclude_none=True, exclude={"id", "model", "base"}).items():
        setattr(agent, name, value)
    if "model" in changes.model_fields_set:
        agent.own_model = changes.model and runtimes.checked(changes.model).dump()
    if agent.proposed and agent.enabled:
        agent.proposed, agent.chat = False, chats.create(owner, AGENT, agent.name)
        alerts.dismiss_about(agent.project_id, agent.pk)
    agent.save()
    if agent.chat:
        sessions.rename(agent.chat, agent.name)
        follow_model(agent)
        if agent.enabled != was_on:
            _look_again(agent)
    return agent


def remove(owner: Member, key: UUID) -> None:
    """Its chat stays, as part of the project's record."""
    agent = _locked(owner, key)
    alerts.dismiss_about(agent.project_id, agent.pk)
    if agent.chat:
        agent.enabled = False
        roster.settle(agent.chat, "user", "The agent was removed.")
        _look_again(agent)
    agent.delete()


def follow_model(agent: Agent) -> None:
    """The switch joins the chat's queue, so it never cuts into a turn."""
    assert agent.chat_id
    selection = Selection.parse(agent.own_model) if agent.own_model else likely_model(agent.project_id)
    queue.choose_model(agent.chat_id, selection, None)


def _look_again(agent: Agent) -> None:
    """What waits for it goes on, or is held. What it is doing stops if it is off."""
    for message in Message.objects.filter(recipient=agent.chat).exclude(status__in=Message.ENDED):
        jobs.make_due(Message, message.pk, waiting_since=timezone.now())
    if not agent.enabled and (turn := Turn.objects.filter(session=agent.chat, status=Turn.Status.RUNNING).first()):
        recovery.request_stop(turn)


def _new(member: Member, described: Description) -> Agent:
    setup.require(member)
    if agents_of(member.project.pk).count() >= MOST_AGENTS:
        raise Conflict(f"A project can have {MOST_AGENTS} agents. Remove one first.")
    agent = Agent(project=member.project, **{name: getattr(described, name) for name in Description.model_fields})
    _check_name(agent, agent.name)
    return agent


def _check_name(agent: Agent, name: str) -> None:
    if name.casefold() == seats.IDENTITY_KEY:
        raise InvalidArgument("On the bus, that name is the CTO's.")
    if any(each.name.casefold() == name.casefold() for each in agents_of(agent.project_id).exclude(pk=agent.pk)):
        raise Conflict(f"There is already an agent named {name}.")


def _topics_of(expert: Agent) -> list[str]:
    return [topic.strip().casefold() for topic in expert.scope.split(",")]


def _locked(owner: Member, key: UUID) -> Agent:
    """Its chat comes first, as in a turn."""
    if chat_id := get(owner.project.pk, key).chat_id:
        eventlog.lock_session(chat_id)
    setup.lock(owner)
    list(Agent.objects.select_for_update(no_key=True).filter(pk=key))  # its own saveState takes no other lock
    return get(owner.project.pk, key)
