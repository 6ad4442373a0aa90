"""Images as models take them: small PNGs or JPEGs, upright, and without a photo's metadata."""

import io
import math
import threading
from dataclasses import dataclass

from PIL import ExifTags, Image, ImageOps

MOST_PIXELS = 64_000_000
LONGEST_SIDE = 2000
LARGEST_FOR_MODELS = 3_500_000
LEGIBLE_WIDTH = 900
"""A long image is cut into pieces, where shrinking it would leave it narrower than this."""
PIECE_WIDTH, PIECE_LENGTH = 1400, 1500
OVERLAP = 60
"""Pieces share this many pixels, so that each line of text is whole in one of them."""
MOST_PIECES = 20
LARGEST_PIECE = 750_000
TYPES = {"PNG": "image/png", "JPEG": "image/jpeg", "GIF": "image/gif", "WEBP": "image/webp"}
_OTHER_METADATA = {"xmp", "photoshop"}
_decoding = threading.Semaphore(2)  # a small file can be hundreds of megabytes of pixels


@dataclass(frozen=True)
class Rendition:
    media_type: str
    pieces: list[bytes]
    """One picture, or the pieces of a long one in their order."""


def opened(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data), formats=list(TYPES))
    if image.width * image.height > MOST_PIXELS:
        raise Image.DecompressionBombError
    return image


def kind_of(image: Image.Image) -> str:
    return "JPEG" if image.format == "MPO" else str(image.format)  # a phone's JPEG with a second picture


def rendition_of(image: Image.Image, size: int) -> Rendition | None:
    """Return what models get, or None if the file itself will do. `size` is the file's, in bytes."""
    with _decoding:
        is_small = max(image.size) <= LONGEST_SIDE and size <= LARGEST_FOR_MODELS
        is_long = _is_long(image)
        box = _box_for_pieces(image) if is_long else (LONGEST_SIDE, LONGEST_SIDE)
        image.draft(None, box)
        image.load()
        if image.format in ("PNG", "JPEG") and is_small and _is_bare(image) and image.mode in ("RGB", "RGBA", "L", "P"):
            return None
        flat = _upright(_on_white(image, box), image)
        pictures, largest = (_pieces_of(flat), LARGEST_PIECE) if is_long else ([flat], LARGEST_FOR_MODELS)
        if kind_of(image) != "JPEG":
            pieces = [_saved(each, "PNG") for each in pictures]
            if max(map(len, pieces)) <= largest:
                return Rendition("image/png", pieces)
        return Rendition("image/jpeg", [_saved(each, "JPEG") for each in pictures])


def without_metadata(data: bytes) -> bytes:
    """Return the image at its full size, with nothing that tells where it was taken."""
    with _decoding, opened(data) as image:
        image.load()
        if _is_bare(image):
            return data
        bare = image.copy()
        bare.info = {key: image.info[key] for key in ("transparency", "icc_profile") if key in image.info}
        return _saved(_upright(bare, image), kind_of(image), quality=95)


def _is_bare(image: Image.Image) -> bool:
    return not (image.getexif() or _OTHER_METADATA & image.info.keys())


def _is_long(image: Image.Image) -> bool:
    width, length = sorted(image.size)
    return width * LONGEST_SIDE / length < min(width, LEGIBLE_WIDTH)


def _box_for_pieces(image: Image.Image) -> tuple[int, int]:
    longest = MOST_PIECES * (PIECE_LENGTH - OVERLAP) + OVERLAP
    return (PIECE_WIDTH, longest) if image.height > image.width else (longest, PIECE_WIDTH)


def _pieces_of(image: Image.Image) -> list[Image.Image]:
    """Cut the image along its longer side, into pieces of nearly one length."""
    length = max(image.size)
    count = math.ceil((length - OVERLAP) / (PIECE_LENGTH - OVERLAP))
    stride = math.ceil((length - OVERLAP) / count)
    spans = [(at * stride, min((at + 1) * stride + OVERLAP, length)) for at in range(count)]
    if image.height > image.width:
        return [image.crop((0, start, image.width, end)) for start, end in spans]
    return [image.crop((start, 0, end, image.height)) for start, end in spans]


def _on_white(image: Image.Image, box: tuple[int, int]) -> Image.Image:
    """Return the image within the box, on a white ground."""
    eight_bits = image.point(lambda value: value / 256) if image.mode == "I;16" else image
    is_smooth = image.mode in ("RGB", "RGBA", "L") and "transparency" not in image.info
    small = eight_bits if is_smooth else eight_bits.convert("RGBA")
    small.thumbnail(box)
    flat, clear = Image.new("RGB", small.size, "white"), small.convert("RGBA")
    flat.paste(clear, mask=clear)
    return flat


def _upright(copy: Image.Image, original: Image.Image) -> Image.Image:
    # Turning the original would write all its metadata again, which fails on a malformed tag.
    copy.getexif()[ExifTags.Base.Orientation] = original.getexif().get(ExifTags.Base.Orientation)
    ImageOps.exif_transpose(copy, in_place=True)
    return copy


def _saved(image: Image.Image, kind: str, quality: int = 85) -> bytes:
    image.save(file := io.BytesIO(), kind, quality=quality)
    return file.getvalue()
