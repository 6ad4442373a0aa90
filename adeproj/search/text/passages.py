"""Cutting a long text into passages, so that one paragraph of a long answer can be found and quoted."""

LONGEST = 1000
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def split(text: str) -> list[str]:
    """Joined again, they are the text."""
    pieces, start = [], 0
    while len(text) - start > LONGEST:
        window = (start + LONGEST // 3, start + LONGEST)
        ends = (found + len(mark) for mark in _BREAKS if (found := text.rfind(mark, *window)) >= 0)
        end = next(ends, window[1])
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]
