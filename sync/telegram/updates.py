"""What Telegram hands over: stored before it is confirmed, and deleted once it has been acted on."""

import logging
import re
from contextlib import suppress

from django.db import DatabaseError, transaction
from pydantic import BaseModel, Field

from adeproj.core.background.loop import in_db, in_thread
from adeproj.core.errors import InvalidArgument, Refusal
from adeproj.core.limits import LARGEST_ATTACHMENT
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from sync.telegram import links, outbox
from sync.telegram.api import Api, TelegramError
from sync.telegram.conversation import CLOSED, Conversation, Unavailable
from sync.telegram.models import Bot, Link, Update

logger = logging.getLogger(__name__)

POLL_SECONDS = 40
COMMAND = re.compile(r"/(\w+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
OUTDATED = "This has been answered or changed, so the button does nothing."


class Person(BaseModel):
    id: int
    first_name: str = ""
    username: str = ""


class Chat(BaseModel):
    id: int
    type: str


class File(BaseModel):
    file_id: str
    file_name: str = "photo.jpg"
    file_size: int = 0


class Message(BaseModel):
    message_id: int
    chat: Chat
    sender: Person | None = Field(None, alias="from")
    text: str = ""
    caption: str = ""
    photo: list[File] = []
    """One picture, in rising sizes."""
    document: File | None = None
    forward_origin: Json | None = None
    reply_to_message: Json = {}


class Press(BaseModel):
    id: str
    sender: Person = Field(alias="from")
    data: str = ""


async def fetch(api: Api, bot: Bot) -> None:
    offset = await in_db(Bot.objects.values_list("offset", flat=True).get, pk=bot.pk)
    request = {"timeout": POLL_SECONDS, "allowed_updates": ["message", "callback_query"]}
    await in_db(_store, bot, offset, await api.call("getUpdates", request | ({"offset": offset} if offset else {})))


@transaction.atomic
def _store(bot: Bot, confirmed: int | None, bodies: list[Json]) -> None:
    # With nothing to confirm there is no offset, since after an idle week the ids start anew, perhaps lower.
    offset = bodies[-1]["update_id"] + 1 if bodies else None
    if Bot.objects.filter(pk=bot.pk, claim=bot.claim, offset=confirmed).update(offset=offset, problem=""):
        Update.objects.bulk_create(Update(bot=bot, body=body) for body in bodies)


async def act_on_stored(api: Api, bot: Bot) -> None:
    while update := await in_db(bot.updates.first):
        try:
            if "callback_query" in update.body:
                await _on_press(api, bot, Press.model_validate(update.body["callback_query"]))
            elif "message" in update.body:
                await _on_message(api, bot, Message.model_validate(update.body["message"]))
        except (Unavailable, DatabaseError):
            raise
        except Exception:  # or it would hold up all later ones for ever
            logger.exception("An update from Telegram could not be handled")
        await in_db(update.delete)


def _link_of(bot: Bot, person: int) -> Link | None:
    return bot.links.filter(chat_id=person, user__is_active=True).select_related("user", "project").first()


async def _on_press(api: Api, bot: Bot, press: Press) -> None:
    link = await in_db(_link_of, bot, press.sender.id)
    reply = await in_thread(_pressed, Conversation(link, f"telegram {press.id}"), press.data) if link else ""
    with suppress(TelegramError):  # it takes an answer for only a short time
        await api.call("answerCallbackQuery", {"callback_query_id": press.id, "text": shorten(reply, 200)})


def _pressed(conversation: Conversation, data: str) -> str:
    numbers = re.fullmatch(r"([0-9]{1,18}) ([0-9]{1,3})", data)
    card = conversation.link.cards.filter(pk=numbers[1], closed=False).first() if numbers else None
    if not (numbers and card and int(numbers[2]) < len(card.choices)):
        return OUTDATED
    try:
        reply = conversation.answer(card, card.choices[int(numbers[2])])
    except Refusal as refusal:
        reply = str(refusal)
    outbox.say(conversation.link, reply)
    return reply


async def _on_message(api: Api, bot: Bot, message: Message) -> None:
    if message.chat.type != "private" or not message.sender:
        return
    command = None if message.forward_origin else COMMAND.fullmatch(message.text.strip())
    if command and command[1] == "start" and command[2]:
        name = f"@{message.sender.username}" if message.sender.username else message.sender.first_name
        await in_db(links.redeem, bot, command[2], message.chat.id, name)
    if not (link := await in_db(_link_of, bot, message.chat.id)):
        return
    conversation = Conversation(link, f"telegram {bot.pk} {message.chat.id} {message.message_id}")
    try:
        if command:
            reply = await in_thread(conversation.obey, command[1].lower(), command[2] or "")
        else:
            reply = await in_thread(_said, conversation, message, await _file_in(api, message))
    except Refusal as refusal:
        reply = str(refusal)
    await in_db(outbox.say, link, reply)


def _said(conversation: Conversation, message: Message, file: tuple[str, bytes] | None) -> str:
    text, replied_to = message.text or message.caption, message.reply_to_message.get("message_id")
    if not (text or file):
        return "The CTO can take text, photos and text files, and this is none of them."
    card = conversation.link.cards.filter(message_id=replied_to).first() if replied_to else None
    if card and card.reply_args and not file:
        return conversation.answer_in_words(card, text)
    return CLOSED if card and card.closed else conversation.send(text, file)


async def _file_in(api: Api, message: Message) -> tuple[str, bytes] | None:
    if not (file := message.photo[-1] if message.photo else message.document):
        return None
    if file.file_size > LARGEST_ATTACHMENT:
        raise InvalidArgument("This file has more than 10 MiB, so nothing was sent.")
    try:
        return file.file_name, await api.download(file.file_id)
    except TelegramError as error:
        raise Refusal(f"{error} Nothing was sent, so try it again.") from None
