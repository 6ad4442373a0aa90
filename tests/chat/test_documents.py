"""Files as people save them."""

import datetime
import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from PIL import Image
from pypdf import PdfWriter

from adeproj.chat.attachments import documents
from adeproj.chat.attachments.sniffing import sniff
from adeproj.core.decoding import NotText, decode
from adeproj.core.errors import InvalidArgument
from adeproj.search.text.erasing import Eraser
from tests.support.documents import pdf, saved, workbook

ROWS = "Kunde;Stadt;Betrag\nMüller;Köln;12,50 €\n"


def text_of(data):
    return sniff(data, "upload").text


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert text_of(ROWS.replace("\n", line_end).encode(encoding)) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("item,price\ntea,£3.50\n", "cp1252"),
        ("1,Ann\n" * 100_000 + "2,Zoë\n", "cp1252"),
        ("1,Ann\n" * 100_000 + "2,Zoë\n", "utf-8"),
        ("café", "cp1252"),
        ("Клиент\n", "utf-16"),
        ("顧客,都市,金額\n山田太郎,東京都,1200\nさとう,大阪府,800\n", "cp932"),
        ("客户,城市,金额\n张三,北京市,1200\n李四,上海市,800\n", "gbk"),
        ("Клиент;Город;Сумма\nИванов;Москва;12,50\nПетров;Казань;8\n", "cp1251"),  # noqa: RUF001
        ("Klient;Miasto\nMichał Wałęsa;Łódź\nPaweł Dąbrowski;Gdańsk\n", "cp1250"),
        ("Kunde;Stadt\nMüller;Köln\nJäger;Düsseldorf\nWeiß;München\n", "cp850"),
        ("Kunde;Stadt\nMüller;Köln\nJäger;Düsseldorf\nWeiß;München\n", "mac-roman"),
        ("\x1b[31mFAILED\x1b[0m\n" * 50, "ascii"),
        ("", "ascii"),
    ],
    ids=lambda value: value[:12].encode("unicode_escape").decode(),
)
def test_text_is_not_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "a.csv") == text


def test_a_stray_byte_does_not_garble_the_rest():
    mixed = ROWS.encode() + b"Caf\xe9;Paris\n"
    with pytest.raises(NotText, match="a mix of encodings"):
        decode(mixed, "a.csv")
    assert decode(mixed, "a.csv", errors="replace") == f"{ROWS}Caf\ufffd;Paris\n"


@pytest.mark.parametrize("password", [None, ""])
def test_a_pdf_is_read_by_page_and_a_scan_is_named(password):
    text = text_of(pdf("Müller owes 12,50 €", "", password=password))
    assert text == "[Page 1]\nMüller owes 12,50 €\n\n[Page 2 has no text. It may be a scan.]"


def test_a_word_documents_headers_and_footers_are_read_once_each():
    document = docx.Document()
    document.add_paragraph("The terms.")
    document.add_section()
    for section in document.sections:
        section.header.is_linked_to_previous = False
        section.header.paragraphs[0].add_run("Dra").bold = True
        section.header.paragraphs[0].add_run("ft\tnot agreed")
    document.sections[0].footer.paragraphs[0].text = "IBAN DE02 1203"
    assert text_of(saved(document)) == "[Page header: Draft not agreed]\n\n[Page footer: IBAN DE02 1203]\n\nThe terms."


def word_document_with_a_picture():
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "PNG")
    (document := docx.Document()).add_picture(picture)
    return saved(document)


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (lambda: pdf("Words"), []),
        (lambda: pdf("Words", ""), ["Page 2 has no text"]),
        (lambda: pdf("", "Words", ""), ["Pages 1, 3 have no text"]),
        (word_document_with_a_picture, ["Its pictures are left out"]),
        (lambda: saved(docx.Document()), ["It has no text that can be read"]),
        (lambda: saved(workbook(Sums=[["=1+1"]])), ["Some formulas were saved with no result"]),
        (lambda: b"[Page 2 has no text. It may be a scan.] ![](picture)", []),
    ],
)
def test_people_are_told_what_was_not_read(make, told):
    content = sniff(make(), "upload")
    sentences = documents.unread_parts(content.text, content.media_type)
    assert [sentence[: len(start)] for sentence, start in zip(sentences, told, strict=True)] == told


def test_a_word_document_keeps_its_headings_tables_and_tracked_changes():
    document = docx.Document()
    document.add_heading("Terms")
    sentence = document.add_paragraph("Pay my_shop within ")
    change = 'w:id="1" w:author="Editor"'
    sentence._p.append(parse_xml(f"<w:del {nsdecls('w')} {change}><w:r><w:delText>30</w:delText></w:r></w:del>"))
    sentence._p.append(parse_xml(f"<w:ins {nsdecls('w')} {change}><w:r><w:t>14</w:t></w:r></w:ins>"))
    for cell, text in zip(document.add_table(2, 2)._cells, ("City", "Sum", "Köln", "12"), strict=True):
        cell.text = text
    table = "| City | Sum |\n| --- | --- |\n| Köln | 12 |"
    assert text_of(saved(document)) == f"# Terms\n\nPay my_shop within 14\n\n{table}"


@pytest.mark.parametrize("from_a_mac", [False, True])
def test_a_workbook_is_read_sheet_by_sheet_with_its_values_as_they_are_shown(from_a_mac):
    values = ["Müller, Köln", "007", 12, 0.1 + 0.2, True, None, datetime.date(2026, 3, 1), datetime.timedelta(hours=26)]
    book = workbook(Sales=[values], Empty=[], Old=[["x"]])
    book["Old"].sheet_state = "hidden"
    if from_a_mac:
        book.epoch = CALENDAR_MAC_1904
    sales = '"Müller, Köln",007,12,0.3,TRUE,,2026-03-01,26:00:00'
    assert text_of(saved(book)) == f"[Sheet Sales]\n{sales}\n\n[Sheet Empty]\n\n[Sheet Old, which is hidden]\nx"


def test_cells_that_cannot_be_read_are_not_passed_off_as_empty():
    assert text_of(saved(workbook(A=[[1, "#DIV/0!", "=A1*2", 4]]))).split("\n") == [
        "[Some cells hold an error, such as #DIV/0!. They are shown empty.]",
        "[Some formulas were saved with no result. They are shown empty.]",
        "[Sheet A]",
        "1,,,4",
    ]


def test_words_are_found_where_a_document_does_not_show_them():
    document, book = docx.Document(), workbook(A=[[1]])
    header = document.sections[0].header.paragraphs[0]
    header.add_run("Zanzi")
    header.add_run("barium").bold = True
    book["A"]["A1"].comment = Comment("Ask about Zanzibarium", "Editor")
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Plain")))
    writer.add_metadata({"/Subject": "Zanzibarium"})
    writer.write(titled := io.BytesIO())
    files = [saved(document), saved(book), titled.getvalue(), saved(docx.Document()), pdf("Plain")]
    assert [documents.holds(each, "", Eraser(["Zanzibarium"]).finds) for each in files] == [True] * 3 + [False] * 2


def test_a_pdf_may_come_after_a_header_and_a_text_may_name_its_mark():
    assert text_of(b"Content-Type: application/pdf\r\n\r\n" + pdf("Due in May")) == "[Page 1]\nDue in May"
    assert text_of(b"A PDF begins with %PDF-1.7") == "A PDF begins with %PDF-1.7"


def far_corners():
    book = workbook(Vast=[["a"]])
    book["Vast"]["XFD1048576"] = "z"
    return saved(book)


def archive(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        for name, text in members.items():
            zipped.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: pdf("Secret", password="open sesame"), "is protected by a password"),
        (lambda: pdf("Cut")[:300], "is damaged"),
        (lambda: saved(workbook(A=[[1]]))[:-100], "may have been cut short"),
        (lambda: archive(**{"[Content_Types].xml": "wordprocessingml.document.main"}), "is damaged"),
        (lambda: archive(notes="Hello"), "You can attach text, PDFs"),
        (far_corners, "holds too much"),
    ],
)
def test_a_document_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(InvalidArgument, match=f"^upload .*{cause}"):
        text_of(data())
