"""Attachments as a model gets them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models.functions import Length

from adeproj.chat.attachments import documents, files
from adeproj.chat.attachments.store import key_of
from adeproj.chat.context.budget import Budget
from adeproj.chat.models import Attachment, Session, Turn
from adeproj.chat.tools import clipped
from adeproj.core.text import last_lines
from adeproj.providers.transcript import Image

MOST_IMAGES = 8
MOST_PICTURES = 24
"""In one request, where each piece of a long image counts as one."""
TOKENS_PER_IMAGE = 1500
MOST_LISTED = 50
_UNSEEN = "You can't see it. Say so if that matters."
_OUT_OF_SIGHT = """

Files that were attached earlier are out of your sight, but you can still read them and run scripts over them. They \
are in {folder}. The latest are:
"""


@dataclass(frozen=True)
class Shown:
    text: str
    images: list[Image]
    omissions: list[str]
    """For people: what the model was not given of each file."""


def has_images(turn: Turn) -> bool:
    return any(each["type"] == "image" for each in turn.attachments)


def show(turns: Sequence[Turn], budget: Budget, *, with_images: bool) -> dict[UUID, Shown]:
    """Return each turn's attachments. Only the latest images are included, in at most half of the window."""
    refs = [each for turn in turns for each in turn.attachments]
    latest = [key_of(each["path"]) for each in refs if each["type"] == "image" and with_images][-MOST_IMAGES:]
    room = max(1, min(budget.window_tokens // 2 // TOKENS_PER_IMAGE, MOST_PICTURES))
    pictures = _pictures(latest, room)
    with_text = Attachment.objects.defer("original", "rendition").annotate(original_size=Length("original"))
    texts = with_text.in_bulk([key_of(each["path"]) for each in refs if each["type"] == "file"])
    shown = {}
    for turn in turns:
        parts, images, omissions = [], [], []
        for each in turn.attachments:
            key, name = key_of(each["path"]), json.dumps(each["filename"], ensure_ascii=False)
            path = files.folder_for_agent(turn.session_id) / files.name_of(key, each["filename"])
            if key in pictures:
                given, count = pictures[key]
                parts.append(f"[Attached image: {name}, saved as {path}.{_about_pieces(len(given), count)}]")
                images += given
                missing = [f"Only {len(given)} of its {count} pieces fit the window."] if len(given) < count else []
            elif row := texts.get(key):
                beside = f", with this text beside it in {path.name}{files.TEXT_SUFFIX}" if row.original_size else ""
                text = clipped(row.text, budget.tool_result, key.hex)
                parts.append(f"[Attached file: {name}, saved as {path}{beside}]\n{text}\n[End of the file]")
                missing = documents.unread_parts(row.text, row.media_type) + _about_clipping(text, row.text)
            else:
                parts.append(f"[Attached: {name}, saved as {path}. {_UNSEEN}]")
                missing = ["It does not fit the window."] if key in latest else []
            if missing:
                omissions.append(f"The model was not given all of {each['filename']}. {' '.join(missing)}")
        shown[turn.pk] = Shown("".join(f"\n\n{part}" for part in parts), images, omissions)
    return shown


def _pictures(keys: list[UUID], room: int) -> dict[UUID, tuple[list[Image], int]]:
    """Return each image's pictures that fit, and how many it has. The latest are served first."""
    rows, pictures = Attachment.objects.in_bulk(keys), {}
    for row in (rows[key] for key in reversed(keys) if key in rows):
        pieces = row.pictures
        if given := [Image(row.rendition_type or row.media_type, piece) for piece in pieces[:room]]:
            pictures[row.pk] = (given, len(pieces))
            room -= len(given)
    return pictures


def _about_clipping(given: str, whole: str) -> list[str]:
    if given == whole:
        return []
    share = max(1, min(len(given) * 100 // len(whole), 99))
    return [f"It is long, so the model got about the first {share}%, and reads the rest only if it asks for it."]


def _about_pieces(given: int, count: int) -> str:
    if count == 1:
        return ""
    cut = f" It is long, so it was cut into {count} pieces that overlap a little. They come in order."
    return cut if given == count else f"{cut} Only the first {given} fit your window. Say that you can't see the rest."


def list_out_of_sight(session: Session, in_sight: Sequence[Turn], budget: Budget) -> str:
    """Return the end of a system prompt, which names the files that compaction took out of the model's sight."""
    if not session.context_from:
        return ""
    shown = [key_of(each["path"]) for turn in in_sight for each in turn.attachments]
    earlier = session.attachments.filter(created_at__lt=in_sight[0].created_at).exclude(pk__in=shown)
    latest = list(earlier.order_by("-created_at").values_list("pk", "filename")[:MOST_LISTED])
    names = (files.name_of(*each) for each in reversed(latest))
    lines = last_lines(names, budget.share(0.02, at_most=3000))
    return _OUT_OF_SIGHT.format(folder=files.folder_for_agent(session.pk)) + "\n".join(lines) if lines else ""
