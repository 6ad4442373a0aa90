"""Documents for tests to attach."""

import io

import openpyxl
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _entries(**entries):
    named = {key: NameObject(value) if isinstance(value, str) else value for key, value in entries.items()}
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in named.items()})


def pdf(*pages, password=None):
    """A page for each text, compressed as real ones are."""
    writer = PdfWriter()
    for text in pages:
        page = writer.add_blank_page(612, 792)
        font = _entries(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
        page[NameObject("/Resources")] = _entries(Font=_entries(F1=font))
        (content := DecodedStreamObject()).set_data(f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET".encode("cp1252"))
        page.replace_contents(content)
        page.compress_content_streams()
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-256")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()
