"""What came of a delivery, read from its turns."""

import re
from dataclasses import dataclass
from typing import Literal

from django.utils import timezone

from adeproj.chat.models import PendingInput, Turn
from adeproj.chat.turns.history import answer_of
from adeproj.chat.turns.recovery import RESTORE_WINDOW
from adeproj.core.text import shorten
from adeproj.providers.errors import ProviderBusy, QuotaExhausted
from cto.orchestration.bus import causes
from cto.orchestration.chats import gist_of
from cto.orchestration.models import Message

_WAITING = (*Turn.OPEN, Turn.Status.HELD, Turn.Status.HANDED)
# Some runtimes pass a vendor's error on as if the model had said it.
_ERROR_AS_ANSWER = re.compile(r"(?:API Error|Error: \d{3})\b[^\n]*")


@dataclass(frozen=True)
class Outcome:
    kind: Literal["running", "waiting", "answered", "failed", "limited", "stopped"]
    text: str = ""


def outcome_of(message: Message) -> Outcome:
    """If its recipient asked others meanwhile, the answer is what it said after the last of theirs."""
    children = list(message.children.select_related("reply_turn"))
    begun = [message.turn, *(each.reply_turn for each in children)]
    turns = [causes.last_of(turn) for turn in begun if turn and turn.session_id == message.recipient_id]
    if any(turn.status == Turn.Status.RUNNING for turn in turns):
        return Outcome("running")
    has_cards = PendingInput.objects.filter(turn__in=turns, status=PendingInput.Status.PENDING).exists()
    if has_cards or any(turn.status in _WAITING for turn in turns):
        return Outcome("waiting")
    if any(each.reply_turn and each.reply_turn.session_id != message.recipient_id for each in children):
        return Outcome("stopped", "It was stopped before it had heard from those that it asked.")
    last = max(turns, key=lambda turn: turn.position)
    if last.recovery_id and last.ended_at and last.ended_at > timezone.now() - RESTORE_WINDOW:
        return Outcome("waiting")  # the stop may yet be undone
    outcome = _outcome_of_turn(last, message)
    return Outcome("waiting") if outcome.kind != "stopped" and any(each.reply_owed for each in children) else outcome


def _outcome_of_turn(turn: Turn, message: Message) -> Outcome:
    if turn.status not in Turn.RAN or (turn.status == Turn.Status.INTERRUPTED and turn.interrupt_requested):
        return Outcome("stopped", "It was stopped.")
    if turn.status != Turn.Status.COMPLETED:
        error = turn.events.filter(type="error").values_list("body", flat=True).last()
        is_limit = error and error["errorInfo"] in (ProviderBusy.code, QuotaExhausted.code)
        return Outcome(
            "limited" if is_limit else "failed", shorten(error["message"], 300) if error else "It was cut off."
        )
    answer = answer_of(turn)
    said = answer[-1].text.strip() if answer and not answer[-1].tool_uses else ""
    if _ERROR_AS_ANSWER.fullmatch(said):
        return Outcome("failed", f"Its answer was an error: {gist_of(said)}")
    if not said.strip("…. ") and message.kind in Message.ANSWERED:
        return Outcome("failed", "Its answer was blank.")
    return Outcome("answered", said)
