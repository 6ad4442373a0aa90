"""The program that prints a document's text. It runs apart from the server, since a small file can be a vast job.

It reads the document from its standard input. If it can't, it prints the end of a sentence that says why.
"""

import csv
import datetime
import html
import io
import logging
import re
import resource
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from xml.etree import ElementTree

MOST_MEMORY = 1536 * 2**20
LONGEST_TEXT = 20_000_000
REFUSED = 3
"""The exit status for a document that can't be read."""
TOO_LARGE = "holds too much to be read. Attach a part of it"
LOCKED = "is protected by a password. Attach a copy that has none"
READ_AS_EMPTY = {
    "Some cells hold an error, such as #DIV/0!.": rb' t="e"',
    "Some formulas were saved with no result.": rb'(?<!t="str")><f>[^<]*</f>(<v ?/>|<v></v>)?</c>',
}
_WORD_NAMESPACES = (
    "{http://schemas.openxmlformats.org/wordprocessingml/",
    "{http://purl.oclc.org/ooxml/wordprocessingml/",
)
_WORD_BREAKS = {"p": "\n", "br": " ", "tab": " ", "ptab": " ", "noBreakHyphen": "-"}


class Unreadable(Exception):
    """Its message follows the file's name."""


def pdf_text(file: io.BytesIO) -> Iterator[str]:
    import pypdf

    reader = pypdf.PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(""):
        raise Unreadable(LOCKED)
    for number, page in enumerate(reader.pages, 1):
        text = page.extract_text().strip()
        yield f"[Page {number}]\n{text}\n\n" if text else f"[Page {number} has no text. It may be a scan.]\n\n"
    # What was typed into a form is no part of its pages.
    filled = [(each.get("/TU") or name, each.value) for name, each in (reader.get_fields() or {}).items()]
    for label, value in filled:
        if isinstance(value, str) and value not in ("", "/Off"):
            yield f"[Form field {label}: {value}]\n"


def word_text(file: io.BytesIO) -> Iterator[str]:
    import mammoth
    from markdownify import markdownify

    yield from _margins_of(zipfile.ZipFile(file))
    no_source = mammoth.images.img_element(lambda image: {"src": "picture"})
    page = mammoth.convert_to_html(
        file, convert_image=no_source, style_map="comment-reference => sup", include_embedded_style_map=False
    ).value
    yield markdownify(
        page,
        heading_style="ATX",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        sup_symbol="^",
    )


def _margins_of(archive: zipfile.ZipFile) -> Iterator[str]:
    """Yield a Word document's page headers and footers, which mammoth leaves out. Sections often repeat them."""
    for kind in ("header", "footer"):
        parts = [name for name in sorted(archive.namelist()) if re.fullmatch(rf"word/{kind}\d*\.xml", name)]
        lines = (line for part in parts for line in _lines_of(ElementTree.fromstring(archive.read(part))))
        yield from (f"[Page {kind}: {line}]\n\n" for line in dict.fromkeys(lines))


def _lines_of(part: ElementTree.Element) -> list[str]:
    pieces = []
    for element in part.iter():
        if element.tag.startswith(_WORD_NAMESPACES):
            name = element.tag.rpartition("}")[2]
            pieces.append((element.text or "") if name == "t" else _WORD_BREAKS.get(name, ""))
    return [" ".join(line.split()) for line in "".join(pieces).splitlines() if line.strip()]


def workbook_text(file: io.BytesIO) -> Iterator[str]:
    import python_calamine as calamine

    try:
        workbook = calamine.CalamineWorkbook.from_filelike(file)
    except calamine.PasswordError:
        raise Unreadable(LOCKED) from None
    yield from _warnings_about_cells(file)
    for about in workbook.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        hidden = "" if about.visible == calamine.SheetVisibleEnum.Visible else ", which is hidden"
        yield f"[Sheet {about.name}{hidden}]\n"
        sheet = workbook.get_sheet_by_name(about.name)
        for row in sheet.iter_rows() if sheet.height else ():
            if any(cells := [_cell_text(cell) for cell in row]):
                csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
                yield line.getvalue()
        yield "\n"


def _warnings_about_cells(file: io.BytesIO) -> list[str]:
    """Name the kinds of cell of an XLSX that calamine reads as empty."""
    if not zipfile.is_zipfile(file):
        return []
    archive, found = zipfile.ZipFile(file), set()
    for name in (name for name in archive.namelist() if "worksheets" in name and name.endswith(".xml")):
        sheet = archive.read(name)
        found |= {warning for warning, pattern in READ_AS_EMPTY.items() if re.search(pattern, sheet)}
    return [f"[{warning} They are shown empty.]\n" for warning in sorted(found)]


def _cell_text(value: object) -> str:
    """Return the value as a spreadsheet holds it, without the cell's format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # a spreadsheet's own precision, which hides the errors of binary fractions
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def hidden_text(file: io.BytesIO) -> Iterator[str]:
    """Yield the words that a document holds anywhere, such as in its headers, comments and properties."""
    data = file.getvalue()
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(file)
        for name in (name for name in archive.namelist() if "media/" not in name and "Pictures/" not in name):
            part = archive.read(name)
            yield from _words_of_markup(part.decode(errors="ignore")) if b"\0" not in part else _words_of_binary(part)
    elif b"%PDF-" in data[:1024]:
        import pypdf

        reader = pypdf.PdfReader(file)
        notes = [each.get_object() for page in reader.pages for each in page.annotations or ()]
        links = [note["/A"].get_object() for note in notes if "/A" in note]
        for entries in filter(None, (reader.metadata, *notes, *links)):
            yield from (f"{value}\n" for value in map(entries.__getitem__, entries) if isinstance(value, str))
        yield from _words_of_markup(reader.xmp_metadata.stream.get_data().decode() if reader.xmp_metadata else "")
        yield f"{reader.outline}\n"
    else:
        yield from _words_of_binary(data)


def _words_of_markup(markup: str) -> Iterator[str]:
    """Word splits a word over several tags where its look changes, so the text is given joined too."""
    pieces = [html.unescape(piece) for piece in re.split(r"<[^>]*>", markup) if piece]
    named = re.findall(r'(?:name|descr|title|author|Target|href)="([^"]*)"', markup)
    yield "\n".join([" ".join(pieces), "".join(pieces), *map(html.unescape, named), ""])


def _words_of_binary(data: bytes) -> Iterator[str]:
    """Excel's binary formats have their text in UTF-16, at any offset, or in single bytes."""
    for text in (data.decode("latin-1"), *(data[at:].decode("utf-16-le", errors="ignore") for at in (0, 1))):
        yield " ".join(re.findall(r"[^\x00-\x1f]{2,}", text))


READERS: dict[str, Callable[[io.BytesIO], Iterator[str]]] = {
    "pdf": pdf_text,
    "word": word_text,
    "workbook": workbook_text,
    "hidden": hidden_text,
}


def extract(reader: str, data: bytes) -> str:
    text = io.StringIO()
    try:
        for part in READERS[reader](io.BytesIO(data)):
            text.write(part)
            if text.tell() > LONGEST_TEXT:
                raise Unreadable(TOO_LARGE)
    except MemoryError:
        raise Unreadable(TOO_LARGE) from None
    except Unreadable:
        raise
    except Exception as error:  # each library has errors of its own, and lets others through
        if str(error).startswith("Cell limit exceeded"):
            raise Unreadable(TOO_LARGE) from None
        raise Unreadable(f"is damaged, or is in a format that can't be read ({str(error)[:200]})") from None
    return text.getvalue().strip()


def main() -> int:
    logging.disable()
    warnings.simplefilter("ignore")
    with suppress(ValueError):  # macOS sets no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        text, status = extract(sys.argv[1], sys.stdin.buffer.read()), 0
    except Unreadable as problem:
        text, status = str(problem), REFUSED
    sys.stdout.buffer.write(text.encode(errors="replace"))
    return status


if __name__ == "__main__":
    sys.exit(main())
