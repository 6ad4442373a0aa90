import pytest
from hypothesis import given
from hypothesis import strategies as st

from adeproj.chat.markdown import render_blocks
from sync.live_answer import LiveAnswer

BLOCKS = [
    "# Title",
    "Some *text*\nwrapped",
    "1. one\n\n2. two",
    "```python\nx = 1\n\ny = 2\n```",
    "> q",
    "|a|\n|-|\n|b|",
]


def html(text):
    return "".join(block for _, block in render_blocks(text))


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("<script>alert(1)</script>", "<script"),
        ("<img src=x onerror=alert(1)>", "<img"),
        ("![logo](https://example.com/pixel.png)", "<img"),
        ("[x](javascript:alert(1))", "href"),
        ("[x](data:text/html,x)", "href"),
        ('```"><b onmouseover=x>\ncode\n```', "<b"),
        ("|a|\n|-:|\n|b|", "style"),
        ("See README.md", "href"),
    ],
)
def test_text_stays_text(text, forbidden):
    assert forbidden not in html(text)


def test_tables_task_lists_links_and_code_are_rendered():
    assert '<td align="right">' in html("|a|\n|-:|\n|b|")
    assert "checked" in html("- [x] done")
    assert 'rel="noopener noreferrer"' in html("https://example.com")
    assert '<span class="k">def</span>' in html("```python\ndef f(): ...\n```")


@given(st.lists(st.sampled_from(BLOCKS), max_size=6), st.sampled_from(["\n", "\r\n"]), st.integers(1, 9))
def test_a_streamed_answer_looks_the_same_as_a_whole_one(blocks, line_end, step):
    text = "\n\n".join(blocks).replace("\n", line_end)
    answer = LiveAnswer("item", "turn")
    for end in range(step, len(text) + step, step):
        settled = answer.blocks[: answer.closed]
        answer.text = text[:end]
        answer.render(final=False)
        assert answer.blocks[: len(settled)] == settled
    assert "".join(answer.blocks) == html(text)
