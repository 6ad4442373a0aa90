import pytest

from adeproj.core.markdown.plain_text import label_of, plain_text
from adeproj.search.text.snippets import snippet_of


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("## Plan\n\nUse **Redis**, *not* ~~files~~ or `shelve`.", "Plan Use Redis, not files or shelve."),
        ("See [the docs](https://example.com) and ![a chart](a.png).", "See the docs and a chart."),
        ("> Quoted\n\n- one\n- [x] two\n\n1. first\n2. second", "Quoted one · two 1. first 2. second"),
        ("| a | b |\n|---|---|\n| 1 | 2<br>3 |", "a · b 1 · 2 3"),
        ("```python\nf(**kwargs, **more)\n```", "f(**kwargs, **more)"),
        ("**结论：**周五不发布。", "结论：周五不发布。"),  # noqa: RUF001
        ("这是**「重要」**的。~~删除。~~好\n\n|x<br/>y|\n|-|", "这是「重要」的。删除。好 x y"),
        ("09:00 — Why? → ## Cause It is **slow**.", "09:00 — Why? → Cause It is slow."),
    ],
)
def test_marks_are_left_out(markdown, plain):
    assert plain_text(markdown) == plain


@pytest.mark.parametrize(
    "text", ["2*3*4 is 24", "Edit __init__.py", "src/**/a/**/b and *.py", "snake_case_name", "#12 <b>fails</b> in C#"]
)
def test_what_only_looks_like_a_mark_stays(text):
    assert plain_text(text) == text


def test_a_label_is_cut_after_its_marks_are_gone_and_is_never_empty():
    assert label_of("**A rather long title**", 10) == "A rather…"
    assert label_of("---", 10) == "---"


def test_a_snippet_shows_an_address_only_if_the_match_is_in_it():
    passage = "# See [the plan](https://example.com/kiwi)"
    assert "".join(piece.text for piece in snippet_of(passage, {"plan"})) == "See the plan"
    assert [piece.text for piece in snippet_of(passage, {"kiwi"}) if piece.match] == ["kiwi"]
