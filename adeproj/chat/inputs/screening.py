"""Whether a tool call may run: the walls, then the chat's own rules, then what people have already allowed."""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal
from uuid import UUID

from django.conf import settings

from adeproj.chat.attachments import files
from adeproj.chat.context import host_settings, permissions, sandboxing
from adeproj.chat.context.workspace import Workspace
from adeproj.chat.inputs import declined_docs, requests, unconfined
from adeproj.chat.models import PendingInput, Session, Turn
from adeproj.chat.surfaces import Briefing
from adeproj.chat.transcript.events import ApprovalRequest
from adeproj.chat.turns import leases
from adeproj.core.errors import Forbidden
from adeproj.core.text import storable
from adeproj.core.wire import Json
from adeproj.environments import hidden_files
from adeproj.providers.events import ToolCall
from adeproj.providers.protocol import Effect
from adeproj.sandbox.filesystem import credential_files
from adeproj.sandbox.probe import sandbox_problem
from adeproj.walls import audit
from adeproj.walls.judge import consent
from adeproj.walls.judge.calls import Attempt, Verdict, judge
from adeproj.walls.policy import policy_of
from adeproj.walls.shell.reading import Push

PROCESSES = Path("/proc")  # it shows the server's environment, and so its keys


@dataclass(frozen=True, kw_only=True)
class Screening:
    """With nothing set, the call may run."""

    refusal: str = ""
    card: ApprovalRequest | None = None
    push: Push | None = None
    """What the server does in its place."""


def screen(lease: leases.Lease, briefing: Briefing, call: ToolCall, effect: Effect) -> Screening:
    session = Session.objects.get(pk=lease.turn.session_id)  # its mode may have changed during the turn
    hidden = partial(_hidden_from, session, briefing)
    wall = _closed_file(session, briefing, effect)
    attempt = attempt_in(briefing.workspace, session.project_id, call.tool, call.args, effect)
    wall = wall or judge(replace(attempt, readable=(files.folder_for_agent(session.pk),)))
    wall = unconfined.restrict(wall, call.tool, effect, briefing.workspace.folder, lease.turn.author, hidden)
    own = _own_verdict(session, briefing, call, effect)
    if wall.rule == "unknown-tool" and own.rule == "policy" and own.outcome == "allow":
        wall = own  # whoever wrote the policy knows the tool
    if denial := next((verdict for verdict in (wall, own) if verdict.outcome == "deny"), None):
        record(lease.turn, call, effect, denial.rule, "refused")
        return Screening(refusal=denial.reason)
    card = _card(call, effect, wall)
    deciding = own if wall.outcome == "allow" and own.outcome != "allow" else wall
    if requests.use_grant(lease, call, card):
        deciding = Verdict("allow", rule="yes")
    elif deciding.outcome == "ask" and _allowed_for_session(session, card):
        deciding = Verdict("allow", rule="session-yes")
    if deciding.outcome != "allow":
        record(lease.turn, call, effect, deciding.rule, "held")
        return Screening(card=card, push=wall.push)
    with leases.holding(lease) as locked:
        requests.withdraw_earlier(locked, lease.turn, call, card)
        record(lease.turn, call, effect, deciding.rule, "allowed")
    return Screening(push=wall.push)


def record(turn: Turn, call: ToolCall, effect: Effect, rule: str, outcome: str) -> None:
    about = {"kind": _kind(effect), "payload_hash": requests.fingerprint_of(call), "subject": call.item_id}
    agent = audit.agent_of(turn.author)
    audit.record_without_waiting(turn.session.project_id, agent, rule=rule, outcome=outcome, **about)


def attempt_in(workspace: Workspace, project_id: UUID | None, tool: str, args: Json, effect: Effect) -> Attempt:
    policy = policy_of(project_id) if project_id else None
    return Attempt(
        tool=tool,
        args=args,
        effect=effect,
        workspace=workspace.folder,
        writable=workspace.writable,
        read_only=workspace.read_only,
        hidden=(settings.ADE_HOME, PROCESSES),
        sandboxed=not sandbox_problem(),
        frozen=bool(policy and policy.frozen),
        own_remotes=tuple(policy.own_remotes) if policy else (),
        in_project=bool(policy),
    )


def check_unattended(command: str, workspace: Workspace, project_id: UUID) -> None:
    """For a command that runs with nobody there to ask."""
    if not consent.shells_allowed():
        raise Forbidden(consent.NO_CONSENT)
    verdict = judge(attempt_in(workspace, project_id, "shell", {}, Effect("command", command=command)))
    if verdict.outcome != "allow" or verdict.push:
        raise Forbidden(f"{command!r} can't run unattended. {verdict.reason or 'It pushes.'}")


def _hidden_from(session: Session, briefing: Briefing) -> tuple[Path, ...]:
    return sandboxing.hidden_from(briefing.workspace, sandboxing.handed_over_in(session.project_id), briefing.config)


def _closed_file(session: Session, briefing: Briefing, effect: Effect) -> Verdict | None:
    """Refuse a file tool a credential file, and a read that would bring in instructions that the chat has declined."""
    paths = [path.resolve() for path in effect.paths]
    if any(credential_files.may_be_credential(str(path)) for path in (*effect.paths, *paths)):
        hidden = _hidden_from(session, briefing)
        if file := next((path for path in paths if path in hidden), None):
            return Verdict("deny", hidden_files.REFUSAL.format(file.name), "hidden-file")
    if effect.kind == "read" and (reason := declined_docs.why_not_read(session, briefing.workspace.folder, paths)):
        return Verdict("deny", reason, "setting-sources")
    return None


def _own_verdict(session: Session, briefing: Briefing, call: ToolCall, effect: Effect) -> Verdict:
    if effect.kind == "server" and any(tool.acts and tool.spec.name == call.tool for tool in briefing.tools):
        effect = Effect("other")
    if policy := host_settings.plain_settings(session).permission_policy:
        verdict, rule = policy.decide(call.tool, effect), "policy"
    else:
        verdict, rule = (
            permissions.decide_by_mode(session.permission_mode, effect, briefing.workspace.folder),
            "permission-mode",
        )
    return Verdict(verdict.outcome, verdict.reason, rule)


def _allowed_for_session(session: Session, card: ApprovalRequest) -> bool:
    scope = storable(card.session_scope)
    return PendingInput.objects.filter(turn__session=session, for_session=True, scope=scope).exists()


def _kind(effect: Effect) -> Literal["command", "file_change", "tool_call"]:
    if effect.kind == "command" and effect.command:
        return "command"
    return "file_change" if effect.kind == "write" and effect.paths else "tool_call"


def _card(call: ToolCall, effect: Effect, wall: Verdict) -> ApprovalRequest:
    """A yes for the session is kept narrow: one command, or certain files, or one tool."""
    paths = ", ".join(json.dumps(str(path.resolve()), ensure_ascii=False) for path in effect.paths)
    description, scope = {
        "command": ("Run a command", f"the command {effect.command}"),
        "file_change": (f"Change {paths}", f"changes to {paths}"),
        "tool_call": (f"Use {call.tool}", f"the tool {call.tool}" + (paths and f" on {paths}")),
    }[_kind(effect)]
    return ApprovalRequest(
        item_id=call.item_id,
        kind=_kind(effect),
        description=wall.reason or description,
        detail={"tool": call.tool, "args": call.args},
        session_scope=scope,
        wall=wall.rule if wall.outcome == "hold" else None,
        by_own_rule=wall.outcome == "allow",
        sandboxed=effect.kind == "command" and not sandbox_problem(),
    )
