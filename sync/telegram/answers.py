"""The CTO's answers to a person's Telegram messages, and to what the server sent in their name, such as a verdict."""

from itertools import groupby

from adeproj.chat.models import Turn
from cto.seats import thread_of
from sync.telegram import outbox
from sync.telegram.formatting import from_markdown
from sync.telegram.models import Link


def pass_on(link: Link) -> None:
    ended = [each.turn for each in link.awaited.filter(turn__events__type="done").select_related("turn__session")]
    link.awaited.filter(turn__in=ended).delete()
    thread = thread_of(link.project_id) if link.project_id else None
    if thread and thread.last_sequence > link.seen_through:
        new = thread.events.filter(sequence__range=(link.seen_through + 1, thread.last_sequence), type="done")
        ended += Turn.objects.filter(pk__in=new.values("turn"), author=link.user).exclude(origin="")
        link.seen_through = thread.last_sequence
        link.save(update_fields=("seen_through",))
    for turn in sorted(ended, key=lambda turn: turn.position):
        outbox.say(link, from_markdown(_answer_in(turn)), about=turn.session.project_id)
        outbox.say(link, _bad_end_of(turn), about=turn.session.project_id)


def _answer_in(turn: Turn) -> str:
    stretches = groupby(turn.events.filter(type="text"), key=lambda event: event.item_id)
    return "\n\n".join("".join(event.body["text"] for event in deltas) for _, deltas in stretches)


def _bad_end_of(turn: Turn) -> str:
    if error := turn.events.filter(type="error").last():
        return f"The CTO could not answer: {error.body['message']}"
    return "The answer was stopped." if turn.status in (Turn.Status.INTERRUPTED, Turn.Status.CANCELLED) else ""
