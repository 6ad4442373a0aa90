"""A chat's attachments as files in its home, where its agent can run a script over them."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path, PurePath
from uuid import UUID

from django.core.exceptions import SuspiciousFileOperation
from django.utils.text import get_valid_filename

from adeproj.chat.attachments import images
from adeproj.chat.context import sandboxing
from adeproj.chat.models import Attachment
from adeproj.core.background.loop import in_db
from adeproj.core.text import head
from adeproj.sandbox.confinement import HOME
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.probe import sandbox_problem

FOLDER = "attachments"
TEXT_SUFFIX = ".txt"
"""After a document's name, for the file that holds its text."""


def folder_for_agent(session_id: UUID) -> Path:
    """Return the folder of the files, as the chat's agent sees it."""
    return (sandboxing.home_folder(session_id).resolve() if sandbox_problem() else HOME) / FOLDER


def name_of(key: UUID, filename: str) -> str:
    """Return the file's path within that folder. It needs no quoting in a shell."""
    try:
        plain = PurePath(get_valid_filename(filename))
    except SuspiciousFileOperation:
        plain = PurePath("attachment")
    return f"{key.hex[:12]}/{head(plain.stem, 150)}{head(plain.suffix, 20)}"


async def put_in_home(session_id: UUID) -> None:
    """Write the attachments that are new, or that were removed from the home."""
    for key in await in_db(_missing, session_id):
        if attachment := await in_db(Attachment.objects.filter(pk=key).defer("rendition").first):
            await asyncio.to_thread(_write, attachment)


def _missing(session_id: UUID) -> list[UUID]:
    folder = sandboxing.home_folder(session_id) / FOLDER
    sent = Attachment.objects.filter(session=session_id).values_list("pk", "filename")
    return [key for key, filename in sent if not os.path.lexists(folder / name_of(key, filename))]


def _write(attachment: Attachment) -> None:
    """Write the attachment into its chat's home. Text is written as UTF-8, whatever it was saved as."""
    assert attachment.session_id is not None
    home = sandboxing.home_folder(attachment.session_id)
    for folder in (home.parent, home):
        folder.mkdir(0o700, exist_ok=True)
    name = f"{FOLDER}/{name_of(attachment.pk, attachment.filename)}"
    original = bytes(attachment.original)
    # A full disk, or an agent's process that is in the way, must not fail the turn. The next one tries again.
    with suppress(OSError):
        if attachment.is_image:
            agent_files.write(home, name, images.without_metadata(original))
        elif original:
            agent_files.write(home, name + TEXT_SUFFIX, attachment.text.encode())
            agent_files.write(home, name, original)
        else:
            agent_files.write(home, name, attachment.text.encode())
