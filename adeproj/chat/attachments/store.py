"""Saving attachments, and who may read them back. A path names a row, and never a file."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import PureWindowsPath
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.attachments.sniffing import TEXT, sniff
from adeproj.chat.models import Attachment, Session
from adeproj.chat.transcript.events import AttachmentRef
from adeproj.core.db.steps import delete_in_steps
from adeproj.core.errors import InvalidArgument, NotFound
from adeproj.core.limits import LARGEST_ATTACHMENT
from adeproj.core.text import shorten

MOST_PER_MESSAGE, MOST_UNSENT = 8, 50
UNSENT_KEPT = timedelta(days=7)
FOLDER = "attachments/"
CONTENTS = ("text", "original", "rendition")


def save(uploader: User, project_id: UUID | None, data: bytes, *, filename: str, claimed_type: str) -> Attachment:
    name = shorten(PureWindowsPath(filename).name, 200) or "attachment"
    if not 0 < len(data) <= LARGEST_ATTACHMENT:
        raise InvalidArgument(f"{name} has {len(data):,} bytes. An attachment has from 1 byte to 10 MiB.")
    content = sniff(data, name)
    if content.media_type == TEXT and claimed_type.startswith("image/") and "svg" not in claimed_type:
        raise InvalidArgument(f"{name} is said to be {shorten(claimed_type, 40)}, but is no image.")
    about = {"uploader": uploader, "project_id": project_id, "filename": name, "size": len(data)}
    saved = Attachment.objects.create(**about, **vars(content))
    unsent = Attachment.objects.filter(uploader=uploader, session=None).order_by("-created_at")
    Attachment.objects.filter(pk__in=list(unsent.values_list("pk", flat=True)[MOST_UNSENT:])).delete()
    return saved


def visible(user: User, chats: QuerySet[Session]) -> QuerySet[Attachment]:
    return Attachment.objects.filter(Q(session__in=chats) | Q(session=None, uploader=user))


def find(among: QuerySet[Attachment], path: str) -> Attachment:
    with suppress(ValueError):
        if path.startswith(FOLDER) and (found := among.filter(pk=key_of(path)).first()):
            return found
    raise NotFound("There is no such attachment here. Upload it with saveTempAttachment, and use the path that gives.")


def attach(session: Session, author: User, paths: Sequence[str]) -> list[AttachmentRef]:
    among = visible(author, Session.objects.filter(pk=session.pk)).filter(project=session.project_id).defer(*CONTENTS)
    found = [find(among, path) for path in dict.fromkeys(paths)]
    if among.filter(pk__in=[each.pk for each in found]).update(session=session) != len(found):
        raise InvalidArgument("An attachment is named twice, or has just been sent to another chat.")
    return [describe(each) for each in found]


def describe(attachment: Attachment) -> AttachmentRef:
    return AttachmentRef(
        path=f"{FOLDER}{attachment.pk}",
        type="image" if attachment.is_image else "file",
        filename=attachment.filename,
        mime_type=attachment.media_type,
        size=attachment.size,
        url=reverse("attachment", args=[attachment.pk]),
    )


def key_of(path: str) -> UUID:
    return UUID(path.removeprefix(FOLDER))


def drop_unsent() -> None:
    delete_in_steps(Attachment.objects.filter(session=None, created_at__lt=timezone.now() - UNSENT_KEPT), 1)
