"""The CTO's answers to a person's Telegram messages, and to what the server sent in their name, such as a verdict."""

from itertools import groupby

from adeproj.chat.inputs import outward
from adeproj.chat.models import Turn
from adeproj.chat.turns import history, queue
from cto.delegation import reports
from cto.orchestration.bus import causes
from cto.seats import thread_of
from sync.telegram import outbox
from sync.telegram.formatting import from_markdown
from sync.telegram.models import Link

SERVER_SENT = (*reports.ORIGINS, queue.SCHEDULED, outward.OUTCOME, *causes.ORIGINS)


def pass_on(link: Link) -> None:
    awaited = link.awaited.filter(answered=False, turn__events__type="done").select_related("turn__session")
    ended = {_answering(each.turn) for each in awaited}
    ended |= {turn for turn in map(_answering, _newly_ended(link)) if _is_for(link, turn)}
    for turn in sorted(ended, key=lambda turn: turn.position):
        link.awaited.filter(turn__in=turn.with_steers()).update(answered=True)
        outbox.say(link, from_markdown(_answer_in(turn)), about=turn.session.project_id)
        outbox.say(link, _bad_end_of(turn), about=turn.session.project_id)


def _newly_ended(link: Link) -> list[Turn]:
    thread = thread_of(link.project_id) if link.project_id else None
    if not thread or thread.last_sequence <= link.seen_through:
        return []
    new = thread.events.filter(sequence__range=(link.seen_through + 1, thread.last_sequence), type="done")
    link.seen_through = thread.last_sequence
    link.save(update_fields=("seen_through",))
    return list(Turn.objects.filter(pk__in=new.values("turn"), kind=Turn.Kind.MESSAGE))


def _answering(message: Turn) -> Turn:
    return message.steers if message.status == Turn.Status.JOINED and message.steers else message


def _is_for(link: Link, turn: Turn) -> bool:
    messages = {*turn.with_steers(), *causes.first_of(turn).with_steers()}
    return any(
        each.author_id == link.user_id and (each.origin in SERVER_SENT or _came_from(link, each)) for each in messages
    )


def _came_from(link: Link, message: Turn) -> bool:
    """A message that was cancelled and restored is a new turn, whose first event names the old one."""
    if link.awaited.filter(turn=message).exists():
        return True
    sent = message.events.filter(type="user_message").first()
    replaced = Turn.objects.filter(pk=sent.body.get("replaces")).first() if sent else None
    return replaced is not None and _came_from(link, replaced)


def _answer_in(turn: Turn) -> str:
    discarded = history.discarded_in(turn.events.filter(type="system_notice").values_list("body", flat=True))
    stretches = groupby(turn.events.filter(type="text").exclude(item_id__in=discarded), key=lambda event: event.item_id)
    return "\n\n".join("".join(event.body["text"] for event in deltas) for _, deltas in stretches)


def _bad_end_of(turn: Turn) -> str:
    if error := turn.events.filter(type="error").last():
        return f"The CTO could not answer: {error.body['message']}"
    return "The answer was stopped." if turn.status in (Turn.Status.INTERRUPTED, Turn.Status.CANCELLED) else ""
