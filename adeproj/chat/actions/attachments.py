import base64
import binascii
import re

from pydantic import AliasChoices, Field

from adeproj.accounts.roles import Role
from adeproj.chat.attachments import store
from adeproj.chat.sessions.callers import Caller, chat_command
from adeproj.chat.transcript.events import AttachmentRef
from adeproj.core.errors import InvalidArgument
from adeproj.core.wire import Args, Wire

_DATA_URL = re.compile(r"data:([^,;]*)[^,]*;base64,", re.IGNORECASE)


class Upload(Args):
    data: str = Field(validation_alias=AliasChoices("data", "dataUrl", "base64"), repr=False)
    """Base64, bare or as a data URL. `dataUrl` and `base64` are other names for it."""
    filename: str = Field("", max_length=4096)
    mime: str = Field("", validation_alias=AliasChoices("mime", "mimeType"))


class OfAttachment(Args):
    path: str


class ImageData(Wire):
    data_url: str


@chat_command("saveTempAttachment", Role.MEMBER, slow=True, people_only=True)
def save_attachment(caller: Caller, args: Upload) -> AttachmentRef:
    """Upload an image, a document or a text file, to send with a message."""
    start = _DATA_URL.match(args.data)
    try:
        data = base64.b64decode("".join(args.data[start.end() if start else 0 :].split()), validate=True)
    except (binascii.Error, ValueError):
        raise InvalidArgument("The data is not base64.") from None
    claimed = (args.mime or (start[1] if start else "")).lower()
    return store.describe(
        store.save(caller.user, caller.project_id, data, filename=args.filename, claimed_type=claimed)
    )


@chat_command("getImageDataUrl", Role.VIEWER, people_only=True)
def get_image(caller: Caller, args: OfAttachment) -> ImageData:
    """An attached image, as it was uploaded."""
    found = store.find(store.visible(caller.user, caller.chats).filter(project=caller.project_id), args.path)
    if not found.is_image:
        raise InvalidArgument(f"{found.filename} is no image. Its `url` gives it.")
    return ImageData(data_url=f"data:{found.media_type};base64,{base64.b64encode(found.original).decode()}")
