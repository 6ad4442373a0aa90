"""What an upload really is, whatever it is called."""

import io
from dataclasses import dataclass

from PIL import Image, ImageOps, UnidentifiedImageError

from adeproj.core.errors import InvalidArgument

MOST_PIXELS = 64_000_000
LONGEST_SIDE, LARGEST_FOR_MODELS = 2000, 3_500_000
TEXT = "text/plain"
NOT_TAKEN = "is neither a PNG, JPEG, GIF or WebP image nor UTF-8 text"
_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}


@dataclass(frozen=True, kw_only=True)
class Content:
    media_type: str
    text: str = ""
    image: bytes = b""
    rendition: bytes = b""
    rendition_type: str = ""


def sniff(data: bytes, name: str) -> Content:
    try:
        with Image.open(io.BytesIO(data), formats=list(_TYPES)) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return _of_image(image, data)
    except UnidentifiedImageError:
        return Content(media_type=TEXT, text=_text_of(data, name))
    except Image.DecompressionBombError:
        raise InvalidArgument(f"{name} has more than {MOST_PIXELS // 10**6} megapixels.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InvalidArgument(f"{name} is a damaged image: {error}.") from None


def _text_of(data: bytes, name: str) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InvalidArgument(f"{name} {NOT_TAKEN}.") from None
    if "\0" in text:
        raise InvalidArgument(f"{name} {NOT_TAKEN}.")
    return text


def _of_image(image: Image.Image, data: bytes) -> Content:
    """Models take only small PNGs and JPEGs, ignore a photo's rotation, and should not learn where it was taken."""
    image.load()
    kind = "JPEG" if image.format == "MPO" else str(image.format)  # a phone's JPEG with a second picture
    is_small = max(image.size) <= LONGEST_SIDE and len(data) <= LARGEST_FOR_MODELS
    if image.format in ("PNG", "JPEG") and is_small and image.mode in ("RGB", "RGBA", "L", "P") and not image.getexif():
        return Content(media_type=_TYPES[kind], image=data)
    flat = _on_white(ImageOps.exif_transpose(image))
    flat.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if kind == "JPEG" or len(rendition := _saved(flat, "PNG")) > LARGEST_FOR_MODELS:
        return Content(media_type=_TYPES[kind], image=data, rendition=_saved(flat, "JPEG"), rendition_type="image/jpeg")
    return Content(media_type=_TYPES[kind], image=data, rendition=rendition, rendition_type="image/png")


def _on_white(image: Image.Image) -> Image.Image:
    eight_bits = image.point(lambda value: value / 256) if image.mode == "I;16" else image
    flat, clear = Image.new("RGB", image.size, "white"), eight_bits.convert("RGBA")
    flat.paste(clear, mask=clear)
    return flat


def _saved(image: Image.Image, kind: str) -> bytes:
    image.save(file := io.BytesIO(), kind, quality=85)
    return file.getvalue()
