"""Panes and fan-outs. Each ends by reporting back, so neither becomes a second thread."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from adeproj.chat.models import Session
from adeproj.chat.sessions import orders
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue, roster
from adeproj.core.errors import Conflict, NotFound
from adeproj.projects.access import Member
from cto import seats
from cto.orchestration import chats, setup
from cto.orchestration.bus import sending
from cto.orchestration.models import Message, SideChat

MOST_PANES = 8


def open_in(project_id: UUID) -> QuerySet[SideChat]:
    return SideChat.objects.filter(chat__project=project_id, closed_at=None)


def open_pane(member: Member, title: str, task: str | None) -> SideChat:
    setup.require(member)
    sending.thread_of(member)
    if open_in(member.project.pk).filter(chat__surface=seats.PANE).count() >= MOST_PANES:
        raise Conflict(f"{MOST_PANES} panes are open. Close one first.")
    pane = SideChat.objects.create(chat=chats.create(member, seats.PANE, title), depth=0)
    if task is not None:
        queue.send_message(pane.pk, member.user, task)
    return pane


def close_pane(member: Member, session_id: UUID) -> SideChat:
    panes = SideChat.objects.filter(chat__project=member.project, chat__surface=seats.PANE, pk=session_id)
    if not panes.exists():
        raise NotFound("This project has no such pane.")
    chat = eventlog.lock_session(session_id)
    if panes.filter(closing=False).update(closing=True):
        if chat.last_position:
            sending.send(member, Message.Kind.CLOSING, chat, "")
        else:
            close(chat, "It was not used.")
    return panes.get()


def fan_out(member: Member, title: str, task: str) -> SideChat:
    bounds = setup.require(member)
    sending.thread_of(member)
    orders.origin_for(member)  # or a CTO that may give no more orders would have its fan-outs give them
    starter = SideChat.objects.filter(chat__turns=member.turn_id).first() if member.turn_id else None
    if (depth := 1 + (starter.depth if starter else 0)) > bounds.max_depth:
        raise Conflict(f"Fan-outs nest at most {bounds.max_depth} deep. Do this part yourself.")
    if open_in(member.project.pk).filter(chat__surface=seats.FAN_OUT).count() >= bounds.max_fan_outs:
        raise Conflict(f"At most {bounds.max_fan_outs} fan-outs run at once. Wait for one to report.")
    side = SideChat.objects.create(chat=chats.create(member, seats.FAN_OUT, title), depth=depth)
    sending.send(member, Message.Kind.TASK, side.chat, task)
    return side


def close(chat: Session, outcome: str) -> None:
    """The caller holds the chat's lock."""
    if SideChat.objects.filter(pk=chat.pk, closed_at=None).update(closed_at=timezone.now()):
        roster.settle(chat, "server", outcome)


def is_closing(chat: Session) -> bool:
    return SideChat.objects.filter(pk=chat.pk, closing=True).exists()


def is_closed(chat: Session) -> bool:
    if hasattr(chat, "side_chat_closed_at"):  # a roster reads that with its rows
        return chat.side_chat_closed_at is not None
    return SideChat.objects.filter(pk=chat.pk).exclude(closed_at=None).exists()
