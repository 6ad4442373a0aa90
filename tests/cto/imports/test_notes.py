import time

import pytest

from adeproj.cli import memory
from adeproj.search.text.passages import LONGEST
from cto.memory.transfer import import_files
from cto.memory.transfer.notes_file import located_passages, passages_of
from tests.support.repos import make_repo


@pytest.mark.parametrize(
    ("markdown", "passages"),
    [
        (
            "# Data\n**Fine:**\n- migrate\n\n**Forbidden:**\n- reseed\n- drop\n# Next\n- rest",
            ["Data: **Fine:**\nmigrate", "Data: **Forbidden:**\nreseed", "Data: **Forbidden:**\ndrop", "Next: rest"],
        ),
        ("Never run these.\n- reseed", ["Never run these.", "Never run these.\nreseed"]),
        ("**Forbidden**\n\nThese two:\n- reseed", ["**Forbidden** These two:\nreseed"]),
        ("Never run:\n```\nreseed\n```\nThat is all.", ["Never run:\nreseed", "That is all."]),
        ("Never run:\n\n`reseed`\n\nBells are free.", ["Never run:\n`reseed`", "Bells are free."]),
        ("1. Stop it.\n2. Then run:\n```\nreseed\n```", ["Stop it.", "Then run:", "Then run:\nreseed"]),
        ("To do:\n\n---\n- rest\n\nLater:", ["To do:", "rest", "Later:"]),
        ("| | Web | Job |\n|-|-|-|\n| port | | 80 |", [" | Web | Job\nport |  | 80"]),
    ],
)
def test_a_passage_comes_with_what_introduces_it(markdown, passages):
    assert list(passages_of(markdown)) == passages


@pytest.mark.parametrize(
    ("start", "line", "repeated"),
    [
        ("Ports:\n\n| Name | Port |\n|---|---|\n", "| row{} | 80 |\n", "Ports:\nName | Port\n"),
        (
            "Forbidden:\n- In production\n  - On Fridays\n",
            "    - row{} is one\n",
            "Forbidden:\nIn production\nOn Fridays\n",
        ),
        ("Some words. " * 40 + "Never run this:\n```\n", "drop row{} now\n", "Never run this:\n"),
    ],
)
def test_each_piece_of_a_long_block_repeats_its_context(start, line, repeated):
    passages = list(passages_of("# Shop\n" + start + "".join(map(line.format, range(300)))))
    pieces = [each for each in passages if "row" in each]
    assert len(pieces) > 2
    assert all(each.startswith(f"Shop: {repeated}") and len(each) <= LONGEST for each in pieces)
    assert [word for each in pieces for word in each.split() if "row" in word] == [f"row{n}" for n in range(300)]


def test_a_heading_that_is_too_long_to_repeat_is_kept_once_in_full():
    title = "word " * 35 + "last"
    heading, item = passages_of(f"# {'Shop ' * 20}\n## {title}\n- item")
    assert heading.endswith(title)
    assert item.startswith("Shop Shop") and item.endswith("…: item")


def test_a_passage_names_the_lines_of_its_own_block():
    markdown = "# Shop\nNever:\n- one\n  more\n\n- two\n\n```\ncode\n```\n# End\n[plan]: /plan"
    assert [list(lines) for _, lines in located_passages(markdown)] == [[2, 3], [5], [7, 8, 9], [10], [11]]


def test_a_private_key_is_masked_before_it_is_cut():
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "QUJDREVG" * 8 * 40 + "\n-----END RSA PRIVATE KEY-----"
    assert list(passages_of(f"```\n{key}\n```")) == ["[masked]"]


@pytest.mark.parametrize(
    "markdown",
    [
        "# Title\n" * 20_000,
        "# " + "long " * 20_000 + "\n" + "- item\n" * 2000,
        "Next:\n\n" * 5000,
        "x" * 2_000_000,
        "".join("  " * depth + "- " + "word " * 300 + "\n" for depth in range(30)),
    ],
    ids=["headings", "long heading", "announcements", "one word", "deep list"],
)
def test_time_and_size_follow_the_files_length(markdown):
    started = time.process_time()
    sizes = list(map(len, passages_of(markdown)))
    assert time.process_time() - started < 5
    assert max(sizes) <= LONGEST
    assert len(markdown) / 2 < sum(sizes) < 50 * len(markdown)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def followed(file):
    read = import_files.read_all([file], "owner")
    return [path.name for path, _ in read], [remark for _, contents in read for remark in contents.remarks]


def test_imports_are_followed_from_each_files_place_but_not_in_code(tmp_path):
    notes = "\ufeff@docs/a.md\r\nAsk @alice, see @README. Not `@c.md` or me@c.md\n```\n@c.md\n```\n"
    write(tmp_path, {"CLAUDE.md": notes, "docs/a.md": "@../b.md", "b.md": "@CLAUDE.md", "c.md": "", "README": "Hi"})
    assert followed(tmp_path / "CLAUDE.md") == (
        ["CLAUDE.md", "a.md", "README", "b.md"],
        [
            *("Followed @docs/a.md.", "Followed @README.", "Followed @../b.md."),
            "Skipped @CLAUDE.md: it is in this import already.",
        ],
    )


def test_imports_end_after_five_hops(tmp_path):
    write(tmp_path, {f"{number}.md": f"@{number + 1}.md" for number in range(8)})
    names, remarks = followed(tmp_path / "0.md")
    assert (names[-1], remarks[-1]) == ("5.md", "Skipped @6.md: it is more than 5 imports deep.")


def test_what_must_not_be_followed_is_named_with_the_reason(tmp_path):
    root = make_repo(tmp_path / "shop")
    make_repo(root / "vendor")
    write(
        root, {"../out.md": "x", ".gitignore": "own.md\nvendor\n", "own.md": "x", ".env": "x", "bad.md": "\0\1\0\0\0"}
    )
    for link, target in {"out.md": "../out.md", "to-own.md": "own.md", "loop.md": "loop.md"}.items():
        (root / link).symlink_to(target)
    reasons = {
        **dict.fromkeys(["../out.md", "out.md", "~/mine.md"], "it leads outside"),
        **dict.fromkeys(["own.md", "to-own.md", "vendor/README.md"], "git ignores it"),
        **dict.fromkeys([".env", ".git/config", "pyproject.toml"], "neither Markdown nor text"),
        **dict.fromkeys(["gone.md", "loop.md", "x" * 300 + ".md"], "no such file"),
        "bad.md": "is not text",
    }
    write(root, {"CLAUDE.md": "".join(f"- @{name}\n" for name in reasons)})
    names, remarks = followed(root / "CLAUDE.md")
    assert names == ["CLAUDE.md"]
    for (name, reason), remark in zip(reasons.items(), remarks, strict=True):
        assert remark.startswith(f"Skipped @{name}: ") and reason in remark


def test_an_imported_file_is_searched_under_its_own_name(call, member, tmp_path, capsys):
    write(tmp_path, {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "- Invoices are rounded half to even."})
    memory.import_into(member, [tmp_path / "CLAUDE.md"])
    assert "Followed @AGENTS.md." in capsys.readouterr().out
    assert call("cto.searchMemory", query="invoices")["rows"][0]["conversation"] == "AGENTS.md"
