"""The one place where the bytes of a person's file become text."""

import io
import re
from typing import Literal

import chardet

from adeproj.core.errors import InvalidArgument

UNICODE: tuple[str, ...] = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WESTERN = ("cp1252",)
OTHER_CODE_PAGES = (
    *("cp850", "mac-roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
)
# Four accented letters in a row, or a symbol within a word. Without such a sign, the other code pages are not offered
# to chardet, which would take a lone "£" or "ë" for one of their letters.
_NOT_WESTERN = re.compile(
    rb"[^\x00-\x7f\xa0]{4}|[A-Za-z][\x81-\x84\x86-\x90\x94\x98-\x9b\x9d\x9f\xa1-\xac\xaf-\xb1\xb3\xb6\xb8-\xbf][a-z]"
)


class NotText(InvalidArgument):
    """The bytes are no text, or are damaged."""


def decode(data: bytes, name: str, *, errors: Literal["strict", "replace"] = "strict") -> str:
    """Return a file's text, with no byte order mark and with `\\n` for each line end. `name` is for the error."""
    sample, candidates = data, UNICODE + WESTERN
    if b"\0" not in data and _NOT_WESTERN.search(data):
        # Plain lines say nothing of a code page, and would drown those that do.
        sample = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
        candidates += OTHER_CODE_PAGES
    found = chardet.detect(sample, include_encodings=candidates, max_bytes=len(sample) + 1)["encoding"]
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
