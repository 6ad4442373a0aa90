"""What orchestration adds to the CTO's prompt."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

from adeproj.chat.context.budget import Budget
from adeproj.core.text import clip, last_lines, size
from adeproj.projects.models import Project
from cto.orchestration import loops, setup
from cto.orchestration.models import Agent, Document, OpenLoop
from cto.orchestration.prompt import documents
from cto.orchestration.prompt.allowances import room_for
from cto.orchestration.prompt.drafting import runbooks_of

Kind = Document.Kind
ROUTING = """\
- Answer yourself only what is quick and needs nobody's expertise. Route the rest to its owner with askAgent: a \
domain's matters to its agent, a topic to its expert. Builds go to spawnChat, or to proposeWork if they can wait. \
fanOut takes a task that needs your own judgment. Answers come as messages, so don't poll.
- Before you write a report or anything for others to read, call prepareDraft, unless "Runbooks" is below.
- Track what must not be dropped with addOpenLoop. To see a loop is no order to act on it.
- The owners' documents below bind you. If one of these tools is not offered, listActions has it."""
USE_A_RUNBOOK = "If one of these makes what is asked for, follow or run it, and don't write it by hand."


def sources_for(project: Project, budget: Budget, *, drafting: bool) -> Iterator[tuple[str, str, str]]:
    """Each one's id, title and content."""
    if not setup.is_on(project.pk):
        return
    yield "routing", "Routing", ROUTING
    texts = documents.texts_of(project.pk)
    for kind in Kind:
        if texts.get(kind) and (drafting or kind != Kind.HOW_WE_WRITE):
            yield kind.value, kind.label, documents.fitted(kind, texts[kind], budget)
    if drafting:
        yield "runbooks", "Runbooks", _runbooks(project, room_for("runbooks", budget))
    yield "agents", "Agents", _agents(project, room_for("agents", budget))
    yield "openLoops", "Open loops", _loops(project, room_for("openLoops", budget))


def _runbooks(project: Project, room: int) -> str:
    lines = [f"- {each}" for each in runbooks_of(project)]
    shown = _first(lines, room - size(USE_A_RUNBOOK) - 1, "({} more are left out. prepareDraft has them.)")
    return f"{USE_A_RUNBOOK}\n{shown}" if lines else "The repository has none."


def _agents(project: Project, room: int) -> str:
    """A crowd shares the room, so that no domain goes unnamed while another is told at length."""
    agents = Agent.objects.filter(project=project, proposed=False).order_by("-enabled", "kind", "name")
    longest = max(room // (len(agents) or 1) - 1, 100)
    lines = [_line_of(agent, longest) for agent in agents]
    return _first(lines, room, "({} more are left out. listAgents has them.)") or "There are none yet."


def _line_of(agent: Agent, longest: int) -> str:
    name = f"- {agent.name}{'' if agent.enabled else ' (switched off)'}"
    if agent.kind == Agent.Kind.EXPERT:
        return clip(f"{name}, expert on {agent.scope}", longest)
    status = f"Status, {_age(agent.status_at)} old: {agent.status}" if agent.status_at else "No status yet."
    return clip(f"{name} owns {clip(agent.scope.rstrip('.'), longest // 3)}. {status}", longest)


def _age(moment: datetime) -> str:
    """Coarse, so that the prompt seldom changes."""
    hours = int((timezone.now() - moment).total_seconds() // 3600)
    if hours < 1:
        return "under an hour"
    count, unit = (hours, "hour") if hours < 24 else (hours // 24, "day")
    return f"{count} {unit}{'' if count == 1 else 's'}"


def _loops(project: Project, room: int) -> str:
    urgent = loops.ranked(project.pk).filter(priority__in=(OpenLoop.Priority.P0, OpenLoop.Priority.P1))
    lines = [f"- {loops.line_of(loop, project)}" for loop in urgent]
    return _first(lines, room, "({} more P0 and P1 loops are left out. listOpenLoops has them.)") or "None is P0 or P1."


def _first(lines: list[str], room: int, notice: str) -> str:
    if size("\n".join(lines)) > room:
        shown = last_lines(lines[::-1], room - size(notice) - 4)[::-1]
        lines = [*shown, notice.format(len(lines) - len(shown))]
    return "\n".join(lines)
