"""A chat as a Markdown file."""

from zoneinfo import ZoneInfo

from adeproj.chat.models import Session
from adeproj.chat.turns import messages
from adeproj.core.text import one_line


def as_markdown(session: Session, zone: ZoneInfo) -> str:
    parts = [f"# {one_line(session.title)}"]
    for said in reversed(list(messages.newest_first(session))):
        parts += [f"## {said.author or 'Assistant'}, {said.timestamp.astimezone(zone):%Y-%m-%d %H:%M}", said.text]
        parts += [f"Attached: {each.filename}" for each in said.attachments]
    return "\n\n".join(filter(None, parts)) + "\n"
