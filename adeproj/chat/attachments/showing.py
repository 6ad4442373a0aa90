"""Attachments as a model gets them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from adeproj.chat.attachments.store import key_of
from adeproj.chat.models import Attachment, Turn
from adeproj.chat.tools import clipped
from adeproj.providers.transcript import Image

MOST_IMAGES = 8
TOKENS_PER_IMAGE = 1500
_UNSEEN = "You can't see it. Say so if that matters."


@dataclass(frozen=True)
class Shown:
    text: str
    images: list[Image]


def has_images(turn: Turn) -> bool:
    return any(each["type"] == "image" for each in turn.attachments)


def show(turns: Sequence[Turn], *, text_limit: int, with_images: bool) -> dict[UUID, Shown]:
    """By turn. Only the latest images go along."""
    refs = [each for turn in turns for each in turn.attachments]
    images = [key_of(each["path"]) for each in refs if each["type"] == "image" and with_images][-MOST_IMAGES:]
    rows = Attachment.objects.in_bulk([*images, *(key_of(each["path"]) for each in refs if each["type"] == "file")])
    return {turn.pk: _shown(turn, rows, text_limit) for turn in turns}


def _shown(turn: Turn, rows: dict[UUID, Attachment], text_limit: int) -> Shown:
    parts, images = [], []
    for each in turn.attachments:
        row, name = rows.get(key_of(each["path"])), json.dumps(each["filename"], ensure_ascii=False)
        if row is None:
            parts.append(f"[Attached: {name}. {_UNSEEN}]")
        elif row.is_image:
            parts.append(f"[Attached image: {name}]")
            images.append(Image(row.rendition_type or row.media_type, bytes(row.rendition or row.image)))
        else:
            parts.append(f"[Attached file: {name}]\n{clipped(row.text, text_limit, row.pk.hex)}\n[End of the file]")
    return Shown("".join(f"\n\n{part}" for part in parts), images)
