"""What a project's chats are told of the repository's instruction files and skills."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

from adeproj.chat.context import project_prompt
from adeproj.chat.context.budget import Budget
from adeproj.chat.context.host_settings import HostSettings
from adeproj.chat.sessions import project_chats
from adeproj.chat.surfaces import surface_of
from adeproj.core.text import size
from adeproj.projects.access import Member
from adeproj.projects.git import tracked_files
from adeproj.providers.protocol import Selection
from cto.context.project import project_sections
from tests.support.product import ALPHA
from tests.support.repos import commit_files, git

LARGE = Budget(128_000)
SKILL = "---\nname: release\ndescription: Cut a release\n---\nTag it.\n"


@pytest.fixture
def root(project):
    return Path(project.root)


@pytest.fixture
def told(project):
    def of_the_repository(budget=LARGE):
        prompt = project_sections(project, "api", budget)
        return replace(prompt, sections=[each for each in prompt.sections if each.id != "environment"]).text

    return of_the_repository


@pytest.fixture
def prompt_of_chat(project, owner):
    def prompt(**settings):
        member = Member(owner, project, "owner")
        options = {"title": "Chat", "mode": "default", "settings": HostSettings.parse(settings)}
        chat = project_chats.create(member, Selection(**ALPHA), project.lanes.get(), **options)
        return surface_of(chat).brief(chat, LARGE).system_prompt

    return prompt


def test_a_repository_without_such_files_adds_nothing(told):
    assert told() == ""


@pytest.mark.parametrize("claude", ["@AGENTS.md\n", "See @./AGENTS.md.\n", "Use tabs.\r\n", Path("AGENTS.md")])
def test_an_import_a_copy_or_a_link_brings_no_second_copy(root, told, claude):
    if isinstance(claude, Path):
        (root / "CLAUDE.md").symlink_to(claude)
    commit_files(root, {"AGENTS.md": "Use tabs.\n"} | ({} if isinstance(claude, Path) else {"CLAUDE.md": claude}))
    assert told().count("Use tabs.") == 1


def test_imports_are_followed_from_their_own_folder_and_a_cycle_ends(root, told):
    files = {
        "CLAUDE.md": "- Read **@docs/a.md**, and (@docs/my\\ notes.md#top).",
        "docs/a.md": "Rule A. @__b__.md",
        "docs/__b__.md": "Rule B. @../CLAUDE.md @a.md",
        "docs/my notes.md": "Rule C.",
    }
    commit_files(root, files)
    assert [told().count(rule) for rule in ("Rule A.", "Rule B.", "Rule C.")] == [1, 1, 1]


@pytest.mark.parametrize("text", ["`@a.md`", "```\n@a.md\n```", "Run:\n\n    @a.md", "me@a.md", "<!-- x\n\n@a.md -->"])
def test_code_comments_and_addresses_import_nothing(root, told, text):
    commit_files(root, {"AGENTS.md": text, "a.md": "Rule A."})
    assert "Rule A." not in told()


def test_nothing_but_tracked_files_is_reached(root, told, tmp_path):
    (outside := tmp_path / "outside.md").write_text("SECRET")
    (tmp_path / "SKILL.md").write_text("---\ndescription: SECRET\n---\n")
    (root / ".claude/skills").mkdir(parents=True)
    links = {"out.md": outside, "env.md": ".env", "up": "..", "CLAUDE.md": ".env", ".claude/skills/out": tmp_path}
    for name, target in links.items():
        (root / name).symlink_to(target)
    imports = f"@.env @../outside.md @{outside} @~/outside.md @out.md @env.md @up/outside.md @new.md @.git/config"
    files = {".gitignore": ".env\n", ".env": "SECRET", "swapped/AGENTS.md": "Old."}
    commit_files(root, files | {"AGENTS.md": f"Use tabs. {imports} @swapped/AGENTS.md"})
    (root / "new.md").write_text("SECRET")
    (root / "swapped").rename(tmp_path / "swapped")
    (tmp_path / "swapped/AGENTS.md").write_text("SECRET")
    (root / "swapped").symlink_to(tmp_path / "swapped")
    assert "Use tabs." in told()
    assert not [word for word in ("SECRET", "[core]") if word in told()]


def test_a_new_file_at_the_top_counts_unless_git_ignores_it(root, told):
    (root / "AGENTS.md").write_text("Use tabs.")
    assert "Use tabs." in told()
    (root / ".gitignore").write_text("AGENTS.md\n")
    assert told() == ""


def test_a_nested_file_is_labelled_with_its_folder_and_comes_after_the_outer_ones(root, told):
    commit_files(root, {"web/ui/CLAUDE.md": "Three.", "web/AGENTS.md": "Two.", ".claude/CLAUDE.md": "One."})
    assert told().endswith(
        '<file path=".claude/CLAUDE.md">\nOne.\n</file>\n'
        '<file path="web/AGENTS.md" for="web/">\nTwo.\n</file>\n'
        '<file path="web/ui/CLAUDE.md" for="web/ui/">\nThree.\n</file>'
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_like_a_clean_one(root, told, encoding):
    files = {"CLAUDE.md": "@a.md\nCafé\n", "a.md": "Rule A.\n", ".claude/skills/release/SKILL.md": SKILL}
    commit_files(root, files)
    clean = told()
    commit_files(root, {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()})
    assert told() == clean
    assert "Rule A." in clean


def test_a_file_that_is_not_text_is_named(root, told):
    commit_files(root, {"AGENTS.md": b"\x7fELF\0\0\0\1"})
    assert told().endswith('not text of at most 1 MB: "AGENTS.md".')


def test_a_small_window_is_told_what_was_left_out(root, told):
    long = "".join(f"Rule {number}.\n" for number in range(1, 2000))
    nested = {f"part{number:03}/AGENTS.md": f"Part {number}. " * 30 for number in range(200)}
    skills = {f".agents/skills/s{number:03}/SKILL.md": SKILL.replace("release", f"s{number}") for number in range(200)}
    commit_files(root, {"AGENTS.md": long, "CLAUDE.md": "Be brief."} | nested | skills)
    small = told(Budget(8192))
    line = int(small.split("from line ")[1].partition(".")[0])
    assert f"Rule {line - 1}.\n[Cut here" in small
    assert "Be brief." in small
    assert 'what it covers: "part000/AGENTS.md"' in small
    assert small.count(" more.") == 2
    assert size(small) < 0.16 * 8192 * 4


def test_a_skill_is_listed_once_without_its_body_or_hooks(root, told):
    (root / ".claude").mkdir()
    (root / ".claude/skills").symlink_to("../.agents/skills")
    skills = {
        "release": SKILL.replace("---\nTag", "hooks:\n  Stop: touch x\n---\nTag"),
        "loose": "---\ndescription: Use when: it breaks\n---\n",
        "manual": "---\ndescription: Deploy\ndisable-model-invocation: true\n---\n",
    }
    commit_files(root, {f".agents/skills/{name}/SKILL.md": text for name, text in skills.items()})
    assert told().splitlines()[2:] == [
        "- loose (.agents/skills/loose/SKILL.md): Use when: it breaks",
        "- release (.agents/skills/release/SKILL.md): Cut a release",
    ]


def test_later_turns_run_no_git_and_still_see_an_edit(root, told):
    commit_files(root, {"AGENTS.md": "Use tabs."})
    first = told()
    with mock.patch.object(tracked_files, "git", side_effect=AssertionError):
        assert told() == first
        (root / "AGENTS.md").write_text("Use spaces.")
        assert "Use spaces." in told()
    git(root, "rm", "-qf", "AGENTS.md")
    assert told() == ""


def test_a_broken_index_is_reported_and_stops_no_turn(root, told):
    (root / ".git/index").write_text("broken")
    assert "could not be listed" in told()


@pytest.mark.parametrize(
    ("settings", "loads"),
    [
        ({}, True),
        ({"instructions": "Be brief."}, True),
        ({"settingSources": "all"}, True),
        ({"settingSources": "none"}, False),
        ({"settingSources": "user"}, False),
        ({"instructions": {"mode": "replace", "text": "Count."}}, False),
        ({"instructions": {"mode": "replace", "text": "Count."}, "settingSources": "project"}, True),
    ],
)
def test_a_chats_own_settings_decide(root, prompt_of_chat, settings, loads):
    commit_files(root, {"AGENTS.md": "Use tabs."})
    assert ("Use tabs." in prompt_of_chat(**settings)) == loads


def test_a_registered_section_reaches_the_cto_and_plain_chats(thread, prompt_of_chat):
    with mock.patch.dict(project_prompt._writers):
        project_prompt.section("place", "Your place")(lambda reader: f"In {reader.project.name}.")
        prompts = [surface_of(thread).brief(thread, LARGE).system_prompt, prompt_of_chat(settingSources="none")]
    assert all("\n\n# Your place\nIn shop." in prompt for prompt in prompts)
