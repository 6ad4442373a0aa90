"""What an upload really is, whatever it is called."""

from dataclasses import dataclass, field

from PIL import Image, UnidentifiedImageError

from adeproj.chat.attachments import documents, images
from adeproj.core.decoding import NotText, decode
from adeproj.core.errors import InvalidArgument

TEXT = "text/plain"
TAKEN = "You can attach text, PDFs, Word documents, workbooks, and PNG, JPEG, GIF or WebP images."


@dataclass(frozen=True, kw_only=True)
class Content:
    """The fields of an `Attachment` that come from its bytes."""

    media_type: str
    text: str = ""
    original: bytes = b""
    rendition: bytes = b""
    rendition_type: str = ""
    piece_sizes: list[int] = field(default_factory=list)


def sniff(data: bytes, name: str) -> Content:
    if document := documents.format_of(data, name):
        return Content(media_type=document.media_type, text=documents.text_of(data, document, name), original=data)
    try:
        return _of_image(data)
    except UnidentifiedImageError:
        return _of_text(data, name)
    except Image.DecompressionBombError:
        raise InvalidArgument(f"{name} has more than {images.MOST_PIXELS // 10**6} megapixels.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InvalidArgument(f"{name} is a damaged image: {error}.") from None


def _of_text(data: bytes, name: str) -> Content:
    try:
        return Content(media_type=TEXT, text=decode(data, name))
    except NotText as error:
        raise InvalidArgument(f"{error} {TAKEN}") from None


def _of_image(data: bytes) -> Content:
    with images.opened(data) as image:
        media_type = images.TYPES[images.kind_of(image)]
        rendition = images.rendition_of(image, len(data))
    if rendition is None:
        return Content(media_type=media_type, original=data)
    return Content(
        media_type=media_type,
        original=data,
        rendition=b"".join(rendition.pieces),
        rendition_type=rendition.media_type,
        piece_sizes=[len(piece) for piece in rendition.pieces],
    )
