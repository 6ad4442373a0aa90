"""What runs when Claude Code or Codex fires a hook. Whatever goes wrong, it ends soon and with exit code 0."""

import hashlib
import json
import os
import sys
import threading
from pathlib import Path

import click

from adeproj.cli.coding_agents.link import Link
from adeproj.cli.coding_agents.server import batches_of
from adeproj.client import Refused
from adeproj.client.connection import Json
from adeproj.core.system.files import write_atomically
from cto.memory.transfer.sessions.checkouts import Checkouts
from cto.memory.transfer.sessions.finding import PROGRAMS, Session, read_session
from cto.memory.transfer.sessions.transcript import Program, Records

PROMPT = "UserPromptSubmit"
# `SessionEnd` catches an answer that was interrupted, or not yet written at `Stop`. Codex allows it 3 seconds in all.
SECONDS = {PROMPT: 3, "Stop": 5, "SessionEnd": 2}
LONGEST_QUERY = 2000
_LASTING_REFUSALS = ("auth_failed", "forbidden_command", "not_found")


def run(program: str, checkout: Path, state: Path) -> None:
    try:
        event = json.load(sys.stdin.buffer)
        # A socket's timeout would not cover looking a name up, nor a reply that trickles in.
        deadline = threading.Timer(SECONDS[event["hook_event_name"]], os._exit, [0])
        deadline.start()
        try:
            if output := _respond(event, PROGRAMS[program], checkout, state):
                click.echo(json.dumps(output))
        finally:
            deadline.cancel()
    except Exception as error:
        click.echo(f"adeproj's memory was not used: {error}", err=True)


def _respond(event: Json, program: Program, checkout: Path, state: Path) -> Json | None:
    checkouts = Checkouts.around(checkout)
    if not checkouts.hold(event["cwd"]) or event.get("agent_id"):
        return None
    link = Link.load(state)
    conversation = program.conversation(event["session_id"])
    if event["hook_event_name"] == PROMPT:
        return _recall(link, event["prompt"], conversation)
    if link.may_add and event.get("transcript_path"):
        session = read_session(program, Records(Path(event["transcript_path"])), checkouts)
        _add(link, session, conversation, state)
    return None


def _recall(link: Link, prompt: str, conversation: str) -> Json | None:
    if not prompt.strip():
        return None
    half = LONGEST_QUERY // 2  # the question comes before or after a long paste
    query = prompt if len(prompt) < LONGEST_QUERY else f"{prompt[: half - 1]}\n{prompt[-half:]}"
    try:
        text = link.server.call("cto.recall", {"text": query, "without": conversation})["text"]
    except Refused as refusal:
        if refusal.code not in _LASTING_REFUSALS:
            raise
        return {"systemMessage": f"adeproj's memory is off: {refusal} Run `ade memory hooks install` or `remove`."}
    return {"hookSpecificOutput": {"hookEventName": PROMPT, "additionalContext": text}} if text else None


def _add(link: Link, session: Session, conversation: str, state: Path) -> None:
    """Send what was not sent before. A session is one import, so that one undo takes it back."""
    file = state / f"{hashlib.sha256(conversation.encode()).hexdigest()[:32]}.json"
    progress = json.loads(file.read_bytes()) if file.exists() else {"sent": [], "revision": None}
    sent = set(progress["sent"])
    new = [each for each in session.said if each.at.timestamp() >= link.since and each.id not in sent]
    for batch in batches_of(Session(session.program, new).messages(link.user)):
        args = {"messages": batch, "label": conversation}
        try:
            result = link.server.call("cto.importHistory", args | {"continues": progress["revision"]})
        except Refused as refusal:
            if refusal.code != "conflict":
                raise
            result = link.server.call("cto.importHistory", args)  # the earlier part was undone
        progress = {"sent": [*progress["sent"], *(each["id"] for each in batch)], "revision": result["revision"]}
        write_atomically(file, json.dumps(progress))
