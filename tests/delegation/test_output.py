"""What is read from a lane is bounded, and shows none of the project's secrets."""

import tracemalloc

import pytest

from adeproj.projects import git as servers_git
from adeproj.projects.lanes import reading
from cto.delegation.checks.weakening.tests_touched import flagged_tests
from tests.delegation.desk import commit, head
from tests.support.repos import commit_files, git, make_remote
from tests.support.waiting import until

SECRET = "plum-tree-orchard"
MEGABYTE = ("x" * 1023 + "\n") * 1024


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("megabytes", [12, 20])
def test_a_diff_of_a_large_file_is_cut_without_being_held(desk, megabytes, is_committed):
    base = head(desk.root)
    (desk.root / "README.md").write_text("Small\n")
    (desk.root / "pyproject.toml").write_text(MEGABYTE * megabytes)
    commits = [base, commit_files(desk.root, {})] if is_committed else [base]
    diff, peak = peak_of(lambda: reading.diff_of(desk.root, *commits))
    assert diff.truncated and "+Small" in diff.patch and len(diff.files) == 2 and peak < 5


def test_a_large_manifest_and_a_long_title_are_not_held(desk, tmp_path):
    base = head(desk.root)
    (desk.root / "pyproject.toml").write_text(MEGABYTE * 40)
    (tmp_path / "message").write_text("long " * 2**21)
    git(desk.root, "commit", "-qaF", tmp_path / "message")
    flagged, peak = peak_of(lambda: flagged_tests(desk.root, base, "HEAD"))
    assert [each.path for each in flagged] == ["pyproject.toml"] and peak < 15
    commits, peak = peak_of(lambda: reading.commits_in(desk.root, "HEAD", limit=2))
    assert [each.title[:14] for each in commits] == ["long long long", "Open the shop"] and peak < 1


def test_output_beyond_the_limit_is_an_error_and_never_a_part(desk, monkeypatch):
    monkeypatch.setattr(servers_git, "LARGEST_OUTPUT", 10)
    with pytest.raises(servers_git.GitError, match="printed more than"):
        servers_git.git(desk.root, "cat-file", "blob", "HEAD:README.md")


def test_git_shows_no_secret_even_where_a_diff_is_cut_within_one(desk, monkeypatch):
    desk.call("work.setSecret", name="SHOP_TOKEN", value=SECRET)
    lane, folder = desk.new_lane(token=SECRET)
    commit(folder, **{SECRET: "named after it"})
    (folder / "bell").write_text("ring")
    desk.call("git.stashPush", lane, message=SECRET)
    for action in ("lanes.diff", "lanes.inspect", "git.listRecentCommits", "git.stashList"):
        shown = str(desk.call(action, lane))
        assert "[masked]" in shown and SECRET not in shown
    assert "no branch" in (refusal := desk.refusal("git.checkoutBranch", lane, branch=SECRET)) and SECRET not in refusal
    monkeypatch.setattr(reading, "LONGEST_PATCH", len(reading.diff_of(folder, "main").patch) - 2)
    assert desk.call("lanes.diff", lane)["patch"].endswith("\n+")


def test_a_draft_and_the_scan_show_no_secret(desk, thread, tmp_path):
    desk.call("work.setSecret", name="SHOP_TOKEN", value=SECRET)
    commit_files(desk.root, {}, f"Use {SECRET}")
    desk.call("git.push", laneId="primary", remote=str(make_remote(tmp_path / "other.git")))
    for action in ("walls.listRequests", "cto.runProjectScan"):
        assert "Use [masked]" in str(desk.call(action))


def test_a_terminal_shows_no_secret_that_is_wrapped_coloured_or_scrolled_off(cto):
    cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": SECRET})
    (cto.root / "notes").write_text(f"{'.' * 35}{SECRET}\nplum-\x1b[31mtree-orchard\n" * 5 + "The end\n")
    chat = cto.new_chat()
    opened = {"chatSessionId": chat.session_id, "cols": 40, "rows": 4}
    terminal = {"ptyId": cto.product.call("chat.terminalCreate", opened, projectId=cto.project_id)["ptyId"]}
    chat.call("chat.terminalWrite", terminal | {"data": "cat notes\r"})
    shown = until(lambda: "The end" in (text := chat.call("chat.terminalRead", terminal)["text"]) and text, "it shows")
    assert shown.count("*") == 10 * len(SECRET) and "plum" not in shown and "orchard" not in shown
