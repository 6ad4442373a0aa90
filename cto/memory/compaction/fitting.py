"""Fitting lines into a part of the prompt. Whatever is cut is said to be."""

from adeproj.core.text import clip, last_lines, size


def newest_lines(lines: list[str], limit: int) -> list[str]:
    """The final lines that fit. When room is short, long ones are cut, so that none can crowd out all the others."""
    if len(last_lines(lines, limit)) == len(lines):
        return lines
    return last_lines((clip(line, limit // 3) for line in lines), limit)


def start_of(text: str, limit: int, notice: str) -> str:
    return text if size(text) <= limit else f"{clip(text, limit - size(notice) - 1)}\n{notice}"
