"""What was said in a Slack export's public channels, as messages to import."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from adeproj.core.errors import InvalidArgument
from adeproj.core.limits import LARGEST_IMPORT, MIB
from adeproj.core.text import counted, storable
from cto.memory.transfer.records import Message
from cto.memory.transfer.slack.archive import CHANNELS, SMALLER, opened
from cto.memory.transfer.slack.markup import plain_text
from cto.memory.transfer.slack.shapes import Channel, Post, User

MOST_MESSAGES = 1_000_000
_SPOKEN = (None, "", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment")
_SLACKBOT = User(id="USLACKBOT", name="Slackbot", is_bot=True)
_USERS = TypeAdapter(list[User])
_CHANNELS = TypeAdapter(list[Channel])
_POSTS = TypeAdapter(list[Post])


def read_export(path: Path) -> tuple[list[Message], str]:
    """Return the messages, and a sentence about what was read."""
    messages: dict[str, Message] = {}
    room = LARGEST_IMPORT
    with opened(path) as archive:
        listed = [_SLACKBOT, *archive.read("org_users.json", _USERS), *archive.read("users.json", _USERS)]
        users = {user.id: user for user in listed}
        channels = [channel for channel in archive.read(CHANNELS, _CHANNELS) if channel.is_public]
        names = {user.id: user.called[:150] for user in listed} | {channel.id: channel.name for channel in channels}
        days = {day: channel for channel in channels for day in archive.days_of(channel.name)}
        for day, channel in days.items():
            for post in archive.read(day, _POSTS):
                if post.subtype not in _SPOKEN:
                    continue
                try:
                    message = _message(post, channel, users, names)
                except InvalidArgument as refusal:
                    raise InvalidArgument(f"{path}, {day}, message {post.ts}: {refusal}") from None
                if message.text:
                    messages[message.id] = message
                room -= len(message.text)
                if room < 0 or len(messages) > MOST_MESSAGES:
                    limits = f"{MOST_MESSAGES:,} messages or {LARGEST_IMPORT // MIB} MiB of text"
                    raise InvalidArgument(f"{path} has more than {limits}. {SMALLER}")
    read = f"{counted(len(messages), 'message')} in {counted(len(channels), 'public channel')}"
    return list(messages.values()), f"Read {read}. Private channels and direct messages are left out."


def _message(post: Post, channel: Channel, users: Mapping[str, User], names: Mapping[str, str]) -> Message:
    user = users.get(post.user or (post.comment and post.comment.user) or "")
    # A person who posts through an app has its `bot_id` too.
    is_bot = post.subtype == "bot_message" or bool(user.is_bot if user else post.bot_id)
    name = _name_of(post, user, is_bot=is_bot)[:190]
    # A person's attachments are previews of links, or quotations of others.
    attached = [each.words for each in post.attachments or ()] if is_bot else []
    files = [f"[file: {title}]" for each in post.files or () if (title := each.title or each.name)]
    fields = {
        "id": f"slack:{channel.id}:{post.ts}",
        "conversation": f"#{channel.name} thread {post.thread_ts}" if post.thread_ts else f"#{channel.name}",
        "author": f"{name} (bot)" if is_bot else name,
        "at": datetime.fromtimestamp(float(post.ts), UTC),
        "text": plain_text("\n".join(filter(None, [post.text, *attached, *files])), names),
    }
    return Message.parse(storable(fields))


def _name_of(post: Post, user: User | None, *, is_bot: bool) -> str:
    if is_bot and post.username:
        return post.username
    profiles = (each.called for each in (user, post.user_profile, post.bot_profile) if each)
    return next(filter(None, [*profiles, post.username, post.user, post.bot_id]), "Unknown")
