"""What the reviewer is shown, and how much of its answer is believed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adeproj.core.errors import Conflict
from adeproj.core.text import size
from adeproj.projects.lanes.reading import Diff, diff_of
from cto import seats
from cto.context.recall import recall_about
from cto.delegation.review import excerpts, prompt
from tests.delegation.desk import commit, head

PATCH = """\
diff --git a/prices.py b/prices.py
@@ -7,2 +7,2 @@ def total():
 cents = 100
-assert cents
+off = 0.9"""
RECORDS = '- Prices are integer\n  cents.\n{"quote": "We said \\"no floats\\" here."}'


def added(**files):
    patch = "\n".join(
        "\n".join([f"diff --git a/{path} b/{path}", f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)])
        for path, lines in files.items()
    )
    counts = [{"path": path, "added": len(lines), "removed": 0} for path, lines in files.items()]
    return Diff(files=counts, patch=patch, truncated=False)


def read(answer):
    (excerpt,), _ = excerpts.divide(Diff(files=[], patch=PATCH, truncated=False), 1000)
    text = (
        answer if isinstance(answer, str) else json.dumps({"findings": [{"path": "prices.py", "text": "No."} | answer]})
    )
    return prompt.read_answer(text, prompt.Question("", excerpt, RECORDS))


@pytest.mark.parametrize(
    ("claim", "place"),
    [
        ({"line": 8}, (8, "after")),
        ({"line": "7", "path": "./prices.py"}, (7, "after")),
        ({"line": 8, "removed": True}, (8, "before")),
        ({"line": 900}, (8, "after")),
        ({"line": None}, (7, "after")),
    ],
)
def test_a_finding_is_put_on_a_line_that_was_shown(claim, place):
    (finding,) = read(claim)
    assert (finding.path, finding.line, finding.side) == ("prices.py", *place)


@pytest.mark.parametrize(
    ("decision", "is_kept"),
    [
        ("Prices are integer cents.", True),
        ('We said "no floats"', True),
        ("Prices are in euros.", False),
        ("are", False),
    ],
)
def test_a_quotation_is_kept_only_if_the_records_have_it(decision, is_kept):
    (finding,) = read({"line": 8, "decision": decision})
    assert finding.decision == (decision if is_kept else None)


@pytest.mark.parametrize(
    "answer", ['<think>{"findings": [1]}</think>{"findings": []}', 'Here:\n```json\n{"findings": []}\n```']
)
def test_an_empty_list_is_found_in_whatever_surrounds_it(answer):
    assert read(answer) == []


@pytest.mark.parametrize(
    "answer",
    [
        "Fine.",
        '{"findings": [{"path": "other.py", "text": "No."}]}',
        '{"findings": [{"path": "prices.py", "te',
        "It should return [] here, and does not.",
    ],
)
def test_an_answer_that_can_not_be_used_is_not_taken_for_a_clean_one(answer):
    with pytest.raises(Conflict):
        read(answer)


@given(
    st.lists(st.lists(st.text("aé -+", max_size=30), min_size=1, max_size=30), min_size=1, max_size=6),
    st.integers(20, 900),
)
def test_each_line_is_shown_within_the_room_or_its_file_is_named(files, room):
    files = {f"f{number}": lines for number, lines in enumerate(files)}
    pieces, unread = excerpts.divide(added(**files), room)
    assert len(pieces) <= excerpts.MOST_EXCERPTS
    assert all(size(str(piece)) <= room for piece in pieces)
    for path, lines in files.items():
        shown = [line.text for piece in pieces for line in piece.files.get(path, ()) if line.kind == "added"]
        assert (shown == lines) != (path in unread)


def test_a_lockfile_takes_no_room_from_code():
    pieces, unread = excerpts.divide(added(**{"a.lock": ["x" * 50] * 100, "z.py": ["code"]}), 500)
    assert ([list(piece.files) for piece in pieces], unread) == ([["z.py", "a.lock"]], ["a.lock"])


def test_files_with_unusual_names_are_read(desk):
    base = head(desk.root)
    names = ['say "hi".txt', "größe b/x.txt", "tab\there"]
    (desk.root / "größe b").mkdir()
    commit(desk.root, **dict.fromkeys(names, "++ one"))
    (excerpt,), unread = excerpts.divide(diff_of(desk.root, base, head(desk.root)), 1000)
    assert ({path: lines[1].text for path, lines in excerpt.files.items()}, unread) == (
        dict.fromkeys(names, "++ one"),
        [],
    )


def test_memory_is_searched_for_each_changed_file(desk, by_meaning):
    said = [
        "Prices are integer cents, never floats.",
        "Outgoing email always goes through the outbox table, never straight to SMTP.",
        "The office is closed on the first Friday of May.",
    ]
    messages = [
        {"id": text[:9], "conversation": text[:9], "author": "owner", "at": "2026-01-01T00:00:00Z", "text": text}
        for text in said
    ]
    desk.call("cto.importHistory", messages=messages)
    subjects = [
        "prices.py: discount = float(PRICE_CENTS) * 0.9",
        "signup.py: smtplib.SMTP(host).send_message(welcome_email)",
    ]
    quoted = recall_about(seats.seat_of(desk.project.pk), [*subjects, subjects[0]], 4000)
    assert [quoted.count(text) for text in said] == [1, 1, 0]
