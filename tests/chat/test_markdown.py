import json
import re

import pytest
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from adeproj.chat.transcript import render_cache
from adeproj.chat.transcript.markdown import render_blocks
from sync.feeds.live_answer import LiveAnswer
from sync.telegram.formatting import from_markdown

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


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**结论：**周五不发布。", "<strong>结论：</strong>周五不发布。"),  # noqa: RUF001
        ("これは**「重要」**です", "これは<strong>「重要」</strong>です"),
        ("**마크다운(Markdown)**은", "<strong>마크다운(Markdown)</strong>은"),
        ("运行**`make`**即可", "运行<strong><code>make</code></strong>即可"),
        ("~~周五。~~周一", "<s>周五。</s>周一"),
        ("**Note:**it waits", "<strong>Note:</strong>it waits"),
        ("2**(n-1) + 3**(m)", "2**(n-1) + 3**(m)"),
        ("变量_名_字 和 3 * 四 * 五", "变量_名_字 和 3 * 四 * 五"),
        ("删除*.log和*.tmp文件", "删除*.log和*.tmp文件"),
        ("g(**opts) then f(a,**opts)", "g(**opts) then f(a,**opts)"),
        ("Use a <br> tag", "Use a &lt;br&gt; tag"),
    ],
)
def test_emphasis_is_read_as_models_write_it(text, shown):
    assert html(text) == f"<p>{shown}</p>\n"


def test_a_cell_has_line_breaks_but_no_other_html():
    cell = "<td>a<br>\n<strong>b<br>\nc</strong> <code>&lt;br&gt;</code> &lt;b&gt;</td>"
    assert cell in html("|x|\n|-|\n|a<br>**b<BR />c** `<br>` <b>|")
    assert from_markdown("|**结论。**是<br>否|\n|-|").text == "结论。是\n否"


def test_tables_task_lists_links_and_code_are_rendered():
    assert '<td align="right">' in html("|a|\n|-:|\n|b|")
    assert "checked" in html("- [x] done")
    assert 'rel="noopener noreferrer"' in html("https://example.com")
    assert '<span class="k">def</span>' in html("```python\ndef f(): ...\n```")


@pytest.mark.parametrize(
    ("text", "shown", "links"),
    [
        ("[the cart](src/cart.py)", "the cart (src/cart.py)", []),
        ("[`src/my cart.py`](<src/my cart.py>)", "src/my cart.py", []),
        ("[out](/sign-out) [up](#top) [far](//example.com)", "out (/sign-out) up far (//example.com)", []),
        ("![plan](docs/plan.png)", "plan (docs/plan.png)", []),
        ("![logo](https://example.com/a.png)", "logo", ["https://example.com/a.png"]),
        ("![](https://example.com/a.png)", "https://example.com/a.png", ["https://example.com/a.png"]),
        ("[![build](https://example.com/a.png)](https://example.com/ci)", "build", ["https://example.com/ci"]),
    ],
)
def test_only_web_addresses_are_links_and_an_image_is_its_label(text, shown, links):
    assert (strip_tags(html(text)).strip(), re.findall('href="(.*?)"', html(text))) == (shown, links)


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


LONG = "y" * 5000
AMPLIFIERS = {
    "a reference's address": f"[a]: http://example.com/{LONG}\n\n" + "[a] " * 1000,
    "a reference's title": f'[a]: http://example.com "{LONG}"\n\n' + "[a] " * 1000,
    "an image's path": f"[a]: docs/{LONG}\n\n" + "![a] " * 1000,
    "a reference in each block": f"[a]: http://example.com/{LONG}\n\n" + "[a]\n\n" * 1000,
    "wide tables with short rows": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "b\n" * 250 + "\n") * 8,
    "deep quotes": (">" * 19 + "a\n\n") * 300,
    "deep emphasis": "*" * 3000 + "a" + "*" * 3000,
    "unclosed brackets": "![" * 2000,
    "a colour for each character": "```js\n" + "a " * 4000 + "\n```",
    "a lexer's exponential rule": "```js\n" + '"' + "\\\\" * 2000 + '"\\' * 2000 + "\n```",
}


@pytest.mark.parametrize("text", AMPLIFIERS.values(), ids=AMPLIFIERS)
def test_what_is_rendered_is_bounded_by_its_source_and_loses_no_word(text):
    text += "\n\nThe <end>."
    answer = LiveAnswer("item", "turn")
    for end in (len(text) // 2, len(text)):
        answer.text = text[:end]
        answer.render(final=False)
    for rendered in (html(text), "".join(answer.blocks), json.dumps(from_markdown(text).messages())):
        assert len(rendered) < 17 * len(text)
    assert "The &lt;end&gt;." in html(text)


def test_a_long_ordinary_answer_keeps_its_formatting():
    rendered = html("[a]: https://example.com/docs\n\n" + "\n\n".join([*BLOCKS, "See [a]."] * 200))
    assert [rendered.count(each) for each in ("<table>", "href=", '<span class="n">x')] == [200, 200, 200]


def test_a_long_answer_is_rendered_once_and_kept_unreadably(monkeypatch: pytest.MonkeyPatch) -> None:
    rendered: list[str] = []
    cache = render_cache.RenderCache(lambda text: rendered.append(text) or [html(text)])
    first, second = (f"*{word}* " * 300 for word in ("Zanzibarium", "[forgotten]"))
    assert [cache.blocks_of(text) for text in (first, first, second)] == [[html(first)], [html(first)], [html(second)]]
    assert rendered == [first, second]
    assert "Zanzibarium" not in repr(vars(cache))
    monkeypatch.setattr(render_cache, "MOST_BYTES", 0)
    for text in (first + "!", first):
        cache.blocks_of(text)
    assert rendered[2:] == [first + "!", first]
