"""What an upload really is, whatever it is called."""

import io
import threading
from dataclasses import dataclass

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from adeproj.core.errors import InvalidArgument

MOST_PIXELS = 64_000_000
LONGEST_SIDE, LARGEST_FOR_MODELS = 2000, 3_500_000
TEXT = "text/plain"
NOT_TAKEN = "is neither a PNG, JPEG, GIF or WebP image nor UTF-8 text. If it is text, save it as UTF-8"
_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_OTHER_METADATA = {"xmp", "photoshop"}
_decoding = threading.Semaphore(2)  # a small file can be hundreds of megabytes of pixels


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
            with _decoding:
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
    kind = "JPEG" if image.format == "MPO" else str(image.format)  # a phone's JPEG with a second picture
    is_small = max(image.size) <= LONGEST_SIDE and len(data) <= LARGEST_FOR_MODELS
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
    image.load()
    is_bare = not (image.getexif() or _OTHER_METADATA & image.info.keys())
    if image.format in ("PNG", "JPEG") and is_small and is_bare and image.mode in ("RGB", "RGBA", "L", "P"):
        return Content(media_type=_TYPES[kind], image=data)
    flat = _small_on_white(image)
    # Turning the original would write all its metadata again, which fails on a malformed tag.
    flat.getexif()[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation)
    ImageOps.exif_transpose(flat, in_place=True)
    if kind == "JPEG" or len(rendition := _saved(flat, "PNG")) > LARGEST_FOR_MODELS:
        return Content(media_type=_TYPES[kind], image=data, rendition=_saved(flat, "JPEG"), rendition_type="image/jpeg")
    return Content(media_type=_TYPES[kind], image=data, rendition=rendition, rendition_type="image/png")


def _small_on_white(image: Image.Image) -> Image.Image:
    eight_bits = image.point(lambda value: value / 256) if image.mode == "I;16" else image
    is_smooth = image.mode in ("RGB", "RGBA", "L") and "transparency" not in image.info
    small = eight_bits if is_smooth else eight_bits.convert("RGBA")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat, clear = Image.new("RGB", small.size, "white"), small.convert("RGBA")
    flat.paste(clear, mask=clear)
    return flat


def _saved(image: Image.Image, kind: str) -> bytes:
    image.save(file := io.BytesIO(), kind, quality=85)
    return file.getvalue()
