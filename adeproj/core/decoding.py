"""The one place where the bytes of a person's file become text."""

import io
from typing import Literal

import chardet

from adeproj.core.errors import InvalidArgument

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# With more code pages of one byte to choose from, a lone "£" or "ë" is taken for another letter.
CODE_PAGES = ("cp1252", "cp932", "cp949", "gb18030", "big5hkscs")


class NotText(InvalidArgument):
    """The bytes are no text, or are damaged."""


def decode(data: bytes, name: str, *, errors: Literal["strict", "replace"] = "strict") -> str:
    """Return a file's text, with no byte order mark and with `\\n` for each line end. `name` is for the error."""
    found = chardet.detect(data, include_encodings=UNICODE + CODE_PAGES, max_bytes=len(data) + 1)["encoding"]
    # chardet names no encoding for a log with colour codes.
    encoding = found if found and not _is_mostly_utf8(data) else "utf-8-sig"
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding=encoding, errors=errors).read()
    except UnicodeError:
        cause = "is text in a mix of encodings. Save it as UTF-8" if found else "is not text"
        raise NotText(f"{name} {cause}.") from None
    if "\0" in text:
        raise NotText(f"{name} is not text, since it holds NUL bytes.")
    return text


def _is_mostly_utf8(data: bytes) -> bool:
    """Tell whether it is UTF-8 with some stray bytes. Read as a code page, all its other accents would be garbled."""
    readable = data.decode(errors="ignore")
    stray = len(data) - len(readable.encode())
    return b"\0" not in data and len(readable) - len(readable.encode("ascii", errors="ignore")) > stray
