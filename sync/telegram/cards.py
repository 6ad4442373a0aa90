"""What waits for a person, as messages with buttons."""

import json
from dataclasses import dataclass, field

import regex
from django.utils.text import capfirst

from adeproj.accounts.roles import Role
from adeproj.chat.actions.inputs import Request
from adeproj.chat.inputs.requests import APPROVAL
from adeproj.chat.models import PendingInput, Session
from adeproj.core.address import server_url
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.projects.access import projects_of
from adeproj.walls import drafts
from adeproj.walls.models import Draft
from cto import attention
from cto.attention import Waiting
from cto.delegation.models import WORKER
from cto.orchestration.chats import name_of
from cto.orchestration.models import Alert
from sync.telegram import outbox
from sync.telegram.formatting import Styled
from sync.telegram.models import Card, Link

_UNSEEN = regex.compile(r"[\p{Cf}\p{Cc}--[\n\t]]", regex.VERSION1)


@dataclass
class Shown:
    text: Styled
    action: str
    choices: list[tuple[str, Json]] = field(default_factory=list)
    reply_args: Json | None = None


def keep_current(link: Link) -> None:
    """Shows what has begun to wait, and takes the buttons from what no longer waits as it was shown."""
    may_answer = link.project_id and projects_of(link.user, Role.MEMBER).filter(pk=link.project_id).exists()
    found = attention.waiting_in(link.project_id) if link.project_id and may_answer else []
    waiting = {_key_of(each): each for each in found}
    for card in link.cards.filter(closed=False):
        if waiting.pop(card.key, None) is None:
            _close(link, card)
    for key, each in waiting.items():
        _post(link, key, _shown(each))


def _close(link: Link, card: Card) -> None:
    link.outgoing.filter(card=card).delete()
    link.cards.filter(pk=card.pk).update(closed=True)
    if card.message_id and card.choices:
        link.outgoing.create(method="editMessageReplyMarkup", body={"message_id": card.message_id})


def _key_of(waiting: Waiting) -> str:
    """A draft gets a new card after an edit, and when it is held anew after a failed send."""
    row = waiting.row
    return f"{row.pk} {row.payload_hash} {row.changed_at.timestamp()}" if isinstance(row, Draft) else waiting.key


def _shown(waiting: Waiting) -> Shown:
    match row := waiting.row:
        case Alert():
            text = Styled().add("Alert", "bold").add(f"\n{_revealed(row.text)}")
            return Shown(text, "orchestration.dismissAlerts", [("Dismiss", {"ids": [str(row.pk)]})])
        case Draft():
            return _of_draft(row)
        case PendingInput():
            return _of_request(row, waiting.url)
        case _:
            note = {"note": row.attention_note} if isinstance(row, Session) else {}
            text = _with_fields(Styled().add(waiting.headline, "bold"), note)
            return Shown(text.add(f"\n\nSee it at {server_url()}{waiting.url}"), action="")


def _post(link: Link, key: str, shown: Shown) -> None:
    project_id = link.project_id
    assert project_id
    choices = [args for _, args in shown.choices]
    about = {"key": key, "action": shown.action, "choices": choices, "reply_args": shown.reply_args}
    card = Card.objects.create(link=link, project_id=project_id, **about)
    parts = outbox.say(link, shown.text, about=project_id)
    buttons = [[{"text": label, "callback_data": f"{card.pk} {at}"}] for at, (label, _) in enumerate(shown.choices)]
    parts[-1].body["reply_markup"] = {"inline_keyboard": buttons}
    for part in parts:
        part.card = card
        part.save()


def _of_draft(draft: Draft) -> Shown:
    text = Styled().add(f"A draft waits for a yes: {draft.kind.replace('_', ' ')}", "bold")
    if earlier := drafts.earlier_send(draft):
        text.add(f"\nThe very same {'was' if earlier.status == Draft.Status.SENT else 'may have been'} sent before.")
    text.add(draft.problem and f"\nThe last try failed: {draft.problem}")
    as_shown = {"id": str(draft.pk), "payloadHash": draft.payload_hash}
    choices = [(decision.title(), as_shown | {"decision": decision}) for decision in ("approve", "deny")]
    return Shown(_with_fields(text, draft.payload), "walls.decide", choices)


def _of_request(row: PendingInput, url: str) -> Shown:
    request, chat = Request.of(row), row.turn.session
    who = f"The worker on {shorten(chat.title, 80)}" if chat.surface == WORKER else capfirst(name_of(chat))
    address = {"sessionId": str(chat.pk), "itemId": row.item_id}
    text = Styled().add(f"{who} {'needs an approval' if row.kind == APPROVAL else 'asks'}", "bold")
    shown = Shown(text.add(row.description and f"\n{_revealed(row.description)}"), "chat.respondToInput")
    if request.detail:
        _with_fields(text, {"tool": request.detail["tool"], **{f"· {k}": v for k, v in request.detail["args"].items()}})
        shown.choices = [
            (label, address | {"decision": to}) for label, to in (("Allow", "accept"), ("Decline", "decline"))
        ]
        return shown
    for question in request.questions:
        text.add(f"\n\n{question.question}")
        for option in question.options:
            text.add(option.description and f"\n• {option.label}: {option.description}")
    first, *others = request.questions
    if others or first.multi_select:
        text.add(f"\n\nAnswer it at {server_url()}{url}")
        return shown
    shown.choices = [(shorten(each.label, 60), address | {"answers": {first.id: each.value}}) for each in first.options]
    if first.allows_freeform:
        shown.reply_args = address
        text.add("\n\nTo answer in words, reply to this message.", "italic")
    return shown


def _with_fields(text: Styled, fields: Json) -> Styled:
    """All of it, as code, so that none of it can pass for the bot's own words."""
    for name, value in fields.items():
        if value not in ("", None, []):
            text.add(f"\n{shorten(_revealed(name), 80)}: ")
            for number, item in enumerate(value if isinstance(value, list) else [value]):
                written = item if item and isinstance(item, str) else json.dumps(item, ensure_ascii=False)
                text.add(", " if number else "").add(_revealed(written), "pre" if "\n" in written else "code")
    return text


def _revealed(text: str) -> str:
    return str(_UNSEEN.sub(lambda unseen: f"<U+{ord(unseen[0]):04X}>", text))
