"""The manual leads to things that exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_and_each_named_source_file_exists(page):
    missing = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            missing.append(f"{name}#{anchor}")
    named = re.findall(r"`((?:adeproj|cto|sync|linear|personalchats|templates)/[\w/.-]*)`", prose_of(page))
    # `linear/linear` is a repository on GitHub.
    assert missing + [path for path in named if path != "linear/linear" and not (ROOT / path).exists()] == []
