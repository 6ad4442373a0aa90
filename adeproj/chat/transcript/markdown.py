"""A model's Markdown as safe HTML, block by block, so that a stream need only render its last block again."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote
from uuid import UUID

import nh3
from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token
from markdown_it.utils import OptionsDict
from mdit_py_plugins.tasklists import tasklists_plugin

from adeproj.chat.models import Event
from adeproj.chat.transcript.events import Envelope
from adeproj.chat.transcript.highlighting import Highlighter
from adeproj.chat.transcript.render_cache import RenderCache
from adeproj.core.markdown.bounded import Allowance, TooCostly, bounded, parse
from adeproj.core.markdown.rules import emphasis_without_spaces, line_breaks_in_cells
from adeproj.core.wire import Wire

_WEB_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)


class Rendered(Wire):
    """One whole answer, or its blocks from `start` on."""

    item_id: str
    turn_id: str
    sequence: int
    """The last delta that it includes."""
    start: int = 0
    blocks: list[str]


class _Linkify(LinkifyIt):  # type: ignore[misc]
    def pretest(self, text: str) -> bool:
        """Its own first look at a text takes longer than all the rest of the parsing."""
        return ("//" in text or "@" in text) and super().pretest(text)


def _cell(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    """Alignment as an attribute, because the pages allow no inline style."""
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrs["align"] = str(style).removeprefix("text-align:")
    return str(renderer.renderToken(tokens, index, options, env))


def _link_open(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    env["link"] = index
    on_web = _WEB_ADDRESS.match(str(tokens[index].attrs["href"]))
    return str(renderer.renderToken(tokens, index, options, env)) if on_web else ""


def _link_close(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    opening = env.pop("link")
    target = str(tokens[opening].attrs["href"])
    label = "".join(token.content for token in tokens[opening:index])
    return "</a>" if _WEB_ADDRESS.match(target) else _path_after(label, target)


def _image(renderer: Any, tokens: list[Token], index: int, options: Any, env: Any) -> str:
    """A link to it, so that nothing remote is ever loaded."""
    source = str(tokens[index].attrs["src"])
    label = renderer.renderInlineAsText(tokens[index].children, options, env) or source
    if "link" in env:
        return escapeHtml(label)
    if _WEB_ADDRESS.match(source):
        return f'<a href="{escapeHtml(source)}">{escapeHtml(label)}</a>'
    return escapeHtml(label) + _path_after(label, source)


def _path_after(label: str, target: str) -> str:
    """A relative target is a file of the project. As a link it would lead to a page of this server."""
    path = unquote(target)
    return "" if path in ("", label) or path.startswith("#") else f" (<code>{escapeHtml(path)}</code>)"


_parser = MarkdownIt("gfm-like", {"html": False, "breaks": True})
_parser.use(tasklists_plugin).use(emphasis_without_spaces).use(line_breaks_in_cells)
bounded(_parser)
_parser.add_render_rule("link_open", _link_open)
_parser.add_render_rule("link_close", _link_close)
_parser.add_render_rule("image", _image)
_parser.add_render_rule("th_open", _cell)
_parser.add_render_rule("td_open", _cell)
_parser.linkify = _Linkify(options={"fuzzy_link": False})  # or README.md would be a web address
_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img"} | {"input"},
    attributes={
        **{tag: {"class"} for tag in ("span", "code", "li", "ul")},
        "a": {"href", "title"},
        "ol": {"start"},
        "th": {"align"},
        "td": {"align"},
        "input": {"checked"},
    },
    set_tag_attribute_values={"a": {"target": "_blank"}, "input": {"type": "checkbox", "disabled": ""}},
    url_schemes={"http", "https", "mailto"},
)


def render_blocks(text: str) -> list[tuple[int, str]]:
    """Return each top-level block's first line and its HTML. A text that would cost too much is one plain block."""
    try:
        return _formatted_blocks(text)
    except (TooCostly, RecursionError):
        return [(0, "<p>" + escapeHtml(text).replace("\n", "<br>") + "</p>")]


def _formatted_blocks(text: str) -> list[tuple[int, str]]:
    allowance = Allowance(text)
    blocks: list[list[Token]] = []
    for token in parse(_parser, text, allowance):
        if token.level == 0 and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
    options = OptionsDict({**_parser.options, "highlight": Highlighter()})  # type: ignore[typeddict-item]
    rendered = []
    for tokens in blocks:
        html = _cleaner.clean(_parser.renderer.render(tokens, options, {}))
        allowance.take_output(len(html))
        rendered.append(((tokens[0].map or [0])[0], html))
    return rendered


_cache = RenderCache(lambda text: [html for _, html in render_blocks(text)])


def text_deltas(session_id: UUID, item_ids: Iterable[str]) -> dict[str, list[Event]]:
    deltas: dict[str, list[Event]] = {}
    # Sorted here: asked for an order, SQLite walks the whole session instead of using the index on items.
    rows = Event.objects.filter(item_id__in=list(item_ids), type="text").order_by()
    for row in sorted(rows, key=lambda row: row.sequence):
        if row.session_id == session_id:
            deltas.setdefault(row.item_id, []).append(row)
    return deltas


class RenderedAnswer(Rendered):
    text: str
    """The Markdown source."""


def render_answers(session_id: UUID, envelopes: list[Envelope]) -> list[RenderedAnswer]:
    """Every answer that these events touch, whole, even if a page cuts through it."""
    item_ids = {item.event["itemId"] for item in envelopes if item.event["type"] == "text"}
    answers = []
    for item_id, rows in text_deltas(session_id, item_ids).items():
        text = "".join(row.body["text"] for row in rows)
        blocks = _cache.blocks_of(text)
        last = rows[-1]
        answers.append(
            RenderedAnswer(item_id=item_id, turn_id=str(last.turn_id), sequence=last.sequence, blocks=blocks, text=text)
        )
    return answers
