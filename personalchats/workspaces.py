"""Where a personal chat works: a scratch folder of its own, or one that an admin named."""

import os
import re
from pathlib import Path
from uuid import UUID

from django.conf import settings

from adeproj.accounts.models import User
from adeproj.chat.context.workspace import Workspace
from adeproj.core.errors import Forbidden, InvalidArgument
from adeproj.sandbox.filesystem import agent_files
from personalchats.models import PersonalChat

SCRATCH = Path("personal-chats/workspaces")
_SHARE_ROOT = re.compile(r"//[^/]*(/[^/]*)?/*")


class BadFolder(InvalidArgument):
    def __init__(self, cause: str) -> None:
        super().__init__(f"invalid_argument: requestedCwd {cause}.")


def checked_folder(requested: str, user: User) -> Path:
    """Its canonical form. That is what is judged, since a link may lead anywhere."""
    if not requested.startswith("/"):
        raise BadFolder("must be an absolute path, with no ~")
    folder = Path(os.path.realpath(requested))
    if folder == folder.parent or _SHARE_ROOT.fullmatch(requested):
        raise BadFolder("can't be the root of a file system")
    if _is_same(folder, Path.home()):
        raise BadFolder("can't be the home folder itself")
    if any(_is_same(each, settings.ADE_HOME) for each in (folder, *folder.parents)):
        raise BadFolder("can't be within the server's own state")
    if not user.is_admin:
        raise Forbidden("Only an admin of this server may give a chat a folder other than its scratch workspace.")
    return folder


def make_folder(folder: Path) -> None:
    try:
        for each in (*reversed(folder.parents), folder):
            if not each.is_dir():
                each.mkdir(0o755)
                each.chmod(0o755)  # whatever the umask, since people are to open it
    except OSError as error:
        raise BadFolder(f"can't be made: {error.strerror}") from None


def make_scratch(session_id: UUID) -> Path:
    folder = settings.ADE_HOME
    for name in (*SCRATCH.parts, str(session_id)):
        (folder := folder / name).mkdir(0o700, exist_ok=True)
    folder.chmod(0o700)
    return Path(folder)


def remove_scratch(session_id: UUID) -> None:
    agent_files.remove(settings.ADE_HOME, f"{SCRATCH}/{session_id}")


def workspace_of(chat: PersonalChat, owner: User) -> Workspace:
    """A named folder is judged anew each time, since it or its owner's rights may have changed."""
    if not chat.requested_cwd:
        return Workspace(folder=make_scratch(chat.pk), writable=True, has_repository=False)
    if (folder := checked_folder(chat.requested_cwd, owner)) != Path(chat.requested_cwd):
        raise BadFolder(f"has become a link to {folder}. Start a new chat to work there")
    make_folder(folder)
    memory = (folder / ".ade",) if (folder / ".ade").is_dir() else ()
    return Workspace(folder=folder, writable=True, read_only=memory, has_repository=chat.has_repository)


def _is_same(first: Path, second: Path) -> bool:
    """By the file itself, so that another casing is no way round."""
    try:
        return first.samefile(second)
    except OSError:
        return first == second.resolve()
