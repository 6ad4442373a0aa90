"""PDFs, Word documents and workbooks: telling them by their content, and getting their text."""

import io
import re
import subprocess
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from adeproj.chat.attachments import extractor
from adeproj.core.errors import InvalidArgument
from adeproj.core.text import storable

MOST_SECONDS = 60
MOST_PAGES_NAMED = 12
NO_TEXT = "[The document has no text that can be read.]"
_SCANNED_PAGE = re.compile(r"^\[Page (\d+) has no text\. ", re.MULTILINE)
_OFFICE = "application/vnd.openxmlformats-officedocument"
_ZIP_START, _OLD_OFFICE_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_extracting = threading.Semaphore(2)


@dataclass(frozen=True)
class Format:
    media_type: str
    reader: str
    """A key of `extractor.READERS`."""


PDF = Format("application/pdf", "pdf")
DOCX = Format(f"{_OFFICE}.wordprocessingml.document", "word")
XLSX = Format(f"{_OFFICE}.spreadsheetml.sheet", "workbook")
XLSB = Format("application/vnd.ms-excel.sheet.binary.macroenabled.12", "workbook")
XLS = Format("application/vnd.ms-excel", "workbook")
ODS = Format("application/vnd.oasis.opendocument.spreadsheet", "workbook")
_BY_MAIN_PART = {
    b"wordprocessingml.document.main": DOCX,
    b"wordprocessingml.template.main": DOCX,
    b"ms-word.document.macroEnabled.main": DOCX,
    b"spreadsheetml.sheet.main": XLSX,
    b"spreadsheetml.template.main": XLSX,
    b"ms-excel.sheet.macroEnabled.main": XLSX,
    b"ms-excel.sheet.binary.macroEnabled.main": XLSB,
    ODS.media_type.encode(): ODS,
}
_LISTS_OF_PARTS = ("[Content_Types].xml", "mimetype")


def format_of(data: bytes, name: str) -> Format | None:
    """Return the document's format, or None if the file is none that can be read."""
    # Some servers put a header before a PDF, but a text may mention that mark too.
    if data.startswith(b"%PDF-") or (b"%PDF-" in data[:1024] and b"startxref" in data[-1024:]):
        return PDF
    if data.startswith(_ZIP_START):
        return _zipped_format(data, name)
    if data.startswith(_OLD_OFFICE_START):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InvalidArgument(f"{name} {extractor.LOCKED}.")
        if "WordDocument".encode("utf-16-le") in data:
            raise InvalidArgument(f"{name} is in Word's old format. Save it as DOCX or PDF.")
        return XLS if "book\0".encode("utf-16-le") in data.lower() else None
    return None


def _zipped_format(data: bytes, name: str) -> Format | None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            listed = b"".join(archive.open(part).read(2**20) for part in _LISTS_OF_PARTS if part in archive.NameToInfo)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError):
        raise InvalidArgument(f"{name} is damaged. It may have been cut short.") from None
    return next((found for main_part, found in _BY_MAIN_PART.items() if main_part in listed), None)


def text_of(data: bytes, document: Format, name: str) -> str:
    return _extract(data, document.reader, name) or NO_TEXT


def unread_parts(text: str, media_type: str) -> list[str]:
    """Return a sentence for each kind of thing that a document has, and that its text marks as not read."""
    if text == NO_TEXT:
        return ["It has no text that can be read."]
    if media_type == PDF.media_type and (scans := _SCANNED_PAGE.findall(text)):
        pages = ", ".join(scans[:MOST_PAGES_NAMED]) + (", and more," if scans[MOST_PAGES_NAMED:] else "")
        named = f"Pages {pages} have" if scans[1:] else f"Page {pages} has"
        return [f"{named} no text, as in a scan. Attach what matters there as images."]
    if media_type == DOCX.media_type and "](picture)" in text:
        return ["Its pictures are left out. Attach those that matter as images."]
    if media_type == XLSX.media_type:
        return [f"{warning} They are read as empty." for warning in extractor.READ_AS_EMPTY if f"[{warning}" in text]
    return []


def holds(data: bytes, text: str, finds: Callable[[str], bool]) -> bool:
    """Return whether a document holds some words, in its text or anywhere else. If that is unknown, it does."""
    try:
        return finds(text) or finds(_extract(data, "hidden", "It"))
    except InvalidArgument:
        return True


def _extract(data: bytes, reader: str, name: str) -> str:
    command = [sys.executable, "-I", extractor.__file__, reader]
    try:
        with _extracting:
            done = subprocess.run(command, input=data, capture_output=True, timeout=MOST_SECONDS, env={}, check=False)
    except subprocess.TimeoutExpired:
        raise InvalidArgument(f"{name} takes over {MOST_SECONDS} s to read. Attach a part of it.") from None
    if done.returncode < 0:  # native code aborts when it gets no more memory
        raise InvalidArgument(f"{name} {extractor.TOO_LARGE}.")
    printed: str = storable(done.stdout.decode())
    if done.returncode == extractor.REFUSED:
        raise InvalidArgument(f"{name} {printed}.")
    if done.returncode:
        raise InvalidArgument(f"{name} is damaged, or is in a format that can't be read.")
    return printed
