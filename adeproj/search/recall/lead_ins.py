"""What a piece from the middle of a long document stands under: a heading, a list's lead-in or a table's header."""

from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from adeproj.core.text import shorten
from adeproj.search.models import Passage

LONGEST = 240
PIECES_BACK = 20
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_INTRODUCED = ("bullet_list", "ordered_list", "table", "fence")


def lead_ins(passages: Sequence[Passage]) -> dict[int, str]:
    """Return the lead-in of each passage that has one, by its number."""
    if not passages:
        return {}
    numbers = {number for each in passages for number in range(max(each.number - PIECES_BACK, 0), each.number)}
    rows = Passage.objects.filter(index=passages[0].index_id, number__in=numbers, key__in={p.key for p in passages})
    pieces = sorted(rows.values_list("number", "kind", "key", "text"))
    found = {}
    for each in passages:
        own = (text for number, *name, text in pieces if name == [each.kind, each.key] and number < each.number)
        if (earlier := "".join(own)) and (lead_in := lead_in_of(earlier, each.text)):
            found[each.number] = lead_in
    return found


def lead_in_of(earlier: str, piece: str) -> str:
    """Return the lines of the earlier text that the start of a piece belongs under."""
    lines, first = (earlier + piece).split("\n"), earlier.count("\n")
    blocks = [block for block in SyntaxTreeNode(_PARSER.parse("\n".join(lines))).children if block.map]
    before = [block for block in blocks if block.map and block.map[1] <= first]
    current = blocks[len(before)] if len(before) < len(blocks) else None
    leading = [block for block in before if block.type == "heading"][-1:]
    if current and current.type in _INTRODUCED and before and before[-1].type == "paragraph":
        leading.append(before[-1])
    parts = [" ".join(lines[slice(*block.map)]) for block in leading if block.map]
    if current and current.map and current.type == "table" and current.map[0] < first:
        parts.append(lines[current.map[0]])
    # A long paragraph introduces what follows with its last words.
    return "\n".join(shorten(part[::-1], LONGEST)[::-1] for part in parts)
