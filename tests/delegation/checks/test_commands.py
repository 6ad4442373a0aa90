import asyncio
import socket
import zlib
from contextlib import suppress

import psutil
import pytest

from adeproj.core.text import size
from cto.delegation.checks.kinds import commands
from cto.delegation.checks.runner import run_checks
from cto.delegation.checks.schema import Check
from tests.delegation.checks.shop import command, outcomes
from tests.support.repos import git
from tests.support.waiting import all_gone, until


def output(text, pattern):
    return {"kind": "output", "command": text, "pattern": pattern}


def test_only_the_commit_is_seen_and_nothing_of_its_repository_runs(shop, tmp_path):
    shop.commit({"price": "12\n", ".gitignore": "ignored\n"})
    git(shop.repo, "reset", "-q", "--hard", shop.base)
    git(shop.repo, "worktree", "add", "-q", "--detach", lane := tmp_path / "lane")
    git(shop.repo, "replace", shop.head, shop.base)
    for setting in ("core.fsmonitor", "uploadpack.packObjectsHook"):
        git(shop.repo, "config", setting, f"touch {tmp_path}/ran; echo 99")
    for name in ("price", "ignored", "untracked"):
        (lane / name).write_text("99\n")
    abandoned = shop.state / "checks/run" / socket.gethostname() / "killed"
    abandoned.mkdir(parents=True)

    look = f"git rev-parse HEAD; git status --short; cat price; ls; test ! -e {lane} && test ! -e {shop.repo}"
    [result] = shop.run(command(look), repository=lane)

    assert result.outcome == "passed"
    assert result.output.split() == [shop.head, "12", "README.md", "price", "pyproject.toml"]
    assert not (tmp_path / "ran").exists()


def test_an_object_that_was_overwritten_in_the_store_proves_nothing(shop):
    shop.commit({"price": "12\n"})
    blob = git(shop.repo, "rev-parse", "HEAD:price")
    (file := shop.repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    file.write_bytes(zlib.compress(b"blob 3\x0099\n"))
    [result] = shop.run(command("grep 99 price"))
    assert result.outcome == "inconclusive"
    assert "can't be checked out" in result.summary


def test_a_missing_command_fails_only_if_the_base_had_it(shop):
    shop.commit({"build": "true"})
    shop.commit({"build": None})
    assert outcomes(shop.run_apart(command("bash build"), command("no-such-program"))) == ["failed", "inconclusive"]


def test_a_timeout_fails_and_keeps_the_output(shop):
    [result] = shop.run(command("echo begun; sleep 60"), seconds=1)
    assert (result.outcome, result.summary) == ("failed", "The command was stopped after 1 s.")
    assert result.output == "begun\n"


def test_output_must_match_after_a_clean_exit(shop, monkeypatch):
    monkeypatch.setattr(commands, "PATTERN_SECONDS", 0.1)
    noisy = r"printf '\033[31mfirst\033[0m\0 API_KEY=hunter2hunter2\n'; seq 400000; printf '\033[1m3\033[0m rows\n'"
    results = shop.run_apart(
        output(noisy, r"^3 rows$"),
        output("echo 2 rows", "3 rows"),
        output("echo 3 rows; false", "3 rows"),
        output("printf 'a%.0s' {1..60}; echo b", r"^(a|aa)+$"),
    )
    assert outcomes(results) == ["passed", "failed", "failed", "inconclusive"]
    kept = results[0].output
    assert kept.startswith("first\ufffd API_KEY=[masked]\n1\n") and kept.endswith("400000\n3 rows\n")
    assert size(kept) <= 16_000


def test_each_check_starts_from_what_one_setup_left(shop):
    setup = "echo $RANDOM$RANDOM $PWD > installed; touch ~/cache"
    look = "cat installed && test -e ~/cache -a -e README.md -a ! -e left -a ! -e ~/left -a ! -e /tmp/left"
    litter = command(f"{look} && touch left ~/left /tmp/left && rm README.md installed")
    first, second = shop.run(litter, litter, setup_command=setup)
    assert outcomes([first, second]) == ["passed", "passed"]
    assert first.output == second.output


def test_a_failed_setup_is_the_commits_fault_only_if_it_works_on_the_base(shop):
    shop.commit({"README.md": None})
    broken = shop.run(command("true"), command("true"), setup_command="cat README.md")
    assert outcomes(broken) == ["failed", "failed"]
    assert "README.md" in broken[1].output
    assert outcomes(shop.run(command("true"), setup_command="false")) == ["inconclusive"]


def test_cancelling_one_run_ends_its_processes_and_leaves_another_alone(shop):
    def sleepers():
        with suppress(psutil.NoSuchProcess):
            return [child for child in psutil.Process().children(recursive=True) if child.name() == "sleep"]

    async def both():
        texts = ("setsid sleep 60 & wait", "test -e README.md")
        slow, quick = (asyncio.create_task(run_checks(shop.context(), [Check.parse(command(text))])) for text in texts)
        found = await asyncio.to_thread(until, sleepers, "the command runs")
        slow.cancel()
        with pytest.raises(asyncio.CancelledError):
            await slow
        assert all_gone(found)
        return await quick

    assert outcomes(asyncio.run(both())) == ["passed"]
    until(lambda: not shop.leftovers(), "the checkout is removed")
