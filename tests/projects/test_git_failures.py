"""What people are told when git fails. Where it can be done here, the real git is made to fail."""

import pytest

from adeproj.projects.git import GitError, unconfined_git
from adeproj.projects.git import failures as git_failures
from tests.support.product import free_port
from tests.support.repos import commit_files, git, make_repo

NO_SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C", "no_proxy": "127.0.0.1"}
AUTHOR = ("-c", "user.name=Owner", "-c", "user.email=owner@example.com")


@pytest.fixture
def root(tmp_path):
    """`main` and `other` have each changed one file, and the remote has `other` as its `main`."""
    root = make_repo(tmp_path / "shop")
    git(root, "switch", "-qc", "other")
    commit_files(root, {"bell": "ding"})
    git(root, "switch", "-q", "main")
    commit_files(root, {"bell": "dong"})
    git(root, "init", "-q", "--bare", tmp_path / "remote")
    git(root, "push", "-q", tmp_path / "remote", "other:main")
    return root


def failure(root, *args):
    with pytest.raises(GitError) as caught:
        unconfined_git(root, *args, env=NO_SETTINGS)
    return git_failures.split(str(caught.value))


@pytest.mark.parametrize(
    ("file", "command", "words", "output"),
    [
        (".git/index.lock", "add bell", "Another git process is using", "index.lock"),
        ("bell", "switch other", "Uncommitted changes are in the way", "bell"),
        ("", "push ../remote main", "has commits that this one lacks", "[rejected]"),
        ("../remote/hooks/pre-receive", "push ../remote main:new", "A hook of the remote refused", "Not on Fridays"),
        ("", "fetch nowhere", "There is no repository at", "'nowhere'"),
        ("", "fetch ../remote absent", "The remote has no such branch", "absent"),
        ("", "commit -m Nothing", "There is nothing to commit", "working tree clean"),
        ("", "merge --ff-only other", "Each branch has commits", "fast-forward"),
        ("", "merge other", "Some files have conflicts", "bell"),
        ("", f"log {'1' * 40}", "The repository lacks a commit", "bad object"),
        ("", "log absent", "no such branch or commit", "absent"),
        ("", "add absent", "git could not stage the files.", "pathspec"),
        ("", "tag a..b", "git could not finish its `tag` step.", "a..b"),
    ],
)
def test_a_failure_is_put_in_words_and_its_output_follows(root, file, command, words, output):
    if file:
        (root / file).parent.mkdir(exist_ok=True)
        (root / file).write_text("#!/bin/sh\necho Not on Fridays; exit 1\n")
        (root / file).chmod(0o755)
    said, printed = failure(root, *AUTHOR, *command.split())
    assert words in said
    assert output in printed
    assert "fatal:" not in said and "\n" not in said


def test_a_closed_port_a_missing_author_and_a_foreign_history_are_named(root, tmp_path):
    assert "can't be reached" in failure(root, "fetch", f"http://127.0.0.1:{free_port()}/shop")[0]
    assert "whose commit" in failure(root, "-c", "user.name=", "commit", "--allow-empty", "-m", "Mine")[0]
    foreign = git(root, "commit-tree", "-m", "Begin again", "HEAD^{tree}")
    assert "no commit in common" in failure(root, *AUTHOR, "merge", foreign)[0]


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("fatal: Unable to create '/shop/.git/index.lock': No space left on device", "The disk is full"),
        ("fatal: detected dubious ownership in repository at '/shop'", "belongs to another user"),
        ("git@example.com: Permission denied (publickey).", "did not accept the server's login"),
        (" ! [remote rejected] main -> main (protected branch hook declined)", "protects that branch"),
    ],
)
def test_failures_that_need_another_machine_are_named(output, words):
    assert words in git_failures.split(git_failures.explain(["push"], output))[0]


def test_long_output_keeps_its_start_and_its_end():
    lines = ["error: It begins", *(f"file-{number}" for number in range(5000)), "fatal: It ends\0"]
    _, output = git_failures.split(git_failures.explain(["merge"], "\n".join(lines)))
    assert output.startswith("error: It begins\n") and output.endswith("fatal: It ends\ufffd")
    assert len(output) < 2 * git_failures.KEPT_OF_OUTPUT


def test_what_a_caller_adds_comes_before_the_output():
    message = git_failures.joined("First.", git_failures.with_output("Second.", "fatal: no"), "Third.")
    assert git_failures.split(message) == ("First. Second. Third.", "fatal: no")
