"""A worker's commits run the hooks that the user's would."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.clones import COMMIT, save, write
from tests.support.repos import git, make_repo

pytestmark = pytest.mark.slow
REAL_ENVIRONMENT = dict(os.environ)
HOOK = "#!/bin/sh\nif git diff --cached | grep -q '^+TODO'; then echo No TODO, please; exit 1; fi\n"


def assert_hook_runs(shop, folder):
    refused = shop.attempt(folder, f"echo TODO > note.txt && {COMMIT}")
    assert (refused.passed, "No TODO" in refused.output) == (False, True), refused.output
    shop.work(folder, f"echo done > note.txt && {COMMIT}")


@pytest.mark.parametrize(
    "place", [".git/hooks", "link to a tracked file", "link to the home", "tracked", "full path", "ignored", "global"]
)
def test_a_hook_runs_wherever_the_user_has_it(shop, account, place):
    save(shop.root, {"hooks/pre-commit": HOOK, ".gitignore": "mine\n"})
    usual = shop.root / ".git/hooks/pre-commit"
    if place == ".git/hooks":
        write(usual, HOOK)
    elif place.startswith("link"):
        usual.symlink_to("../../hooks/pre-commit" if "tracked" in place else write(account / "hook", HOOK))
    elif place == "global":
        write(account / "hooks/pre-commit", HOOK)
        git(shop.root, "config", "--global", "core.hooksPath", "~/hooks")
    else:
        write(shop.root / "mine/pre-commit", HOOK)
        folders = {"tracked": "hooks", "full path": shop.root / "hooks", "ignored": "mine"}
        git(shop.root, "config", "core.hooksPath", folders[place])
    assert_hook_runs(shop, shop.new_lane()[1])


@pytest.mark.parametrize("setup", ["git config core.hooksPath hooks", "cp hooks/* $(git rev-parse --git-path hooks)"])
def test_what_a_setup_installs_holds_in_its_own_lane_alone(shop, setup):
    save(shop.root, {"hooks/pre-commit": HOOK})
    lane, folder = shop.new_lane()
    shop.work(folder, setup)
    git(shop.root, "config", "alias.later", "status")
    shop.work(folder, "git later")
    assert_hook_runs(shop, folder)
    shop.work(shop.new_lane("Horns")[1], f"echo TODO > note.txt && {COMMIT}")
    save(folder, {"person": "TODO\n"})
    write(folder / "server", "TODO\n")
    assert shop.call("git.commit", lane, message="Note")["ahead"] == 3


def test_a_lane_follows_the_users_changes_to_the_hooks(shop):
    _, folder = shop.new_lane()
    shop.work(folder, "git status")
    hook = write(shop.root / ".git/hooks/pre-commit", HOOK)
    assert_hook_runs(shop, folder)
    hook.unlink()
    shop.work(folder, f"echo TODO > note.txt && {COMMIT}")


@pytest.mark.parametrize("users_stash", ["loose", "packed"])
def test_a_lane_has_a_stash_of_its_own_which_is_not_deleted_unasked(shop, users_stash):
    write(shop.root / "README.md", "the user's\n")
    git(shop.root, "stash", "-q")
    git(shop.root, "tag", "v1")
    if users_stash == "packed":
        git(shop.root, "gc", "-q")
    lane, folder = shop.new_lane()
    before = shop.work(folder, "git stash list; echo mine > README.md && git stash -q")
    assert shop.call("lanes.delete", lane)["status"] == "held"
    assert shop.work(folder, "git stash pop -q && cat README.md && git tag") == "mine\nv1"
    assert shop.work(folder, "git stash list") == before
    assert len(git(shop.root, "stash", "list").splitlines()) == 1


def test_a_worker_moves_no_ref_but_its_own(shop):
    _, folder = shop.new_lane(bell="ring")
    before = git(shop.root, "for-each-ref")
    shop.attempt(folder, "git update-ref refs/heads/main HEAD; git tag mine; git replace HEAD~ HEAD; git gc")
    assert git(shop.root, "for-each-ref") == before


@pytest.fixture
def run():
    """Runs a program as the user, with the package managers' own settings, which are in the real home."""
    return lambda folder, *command: subprocess.run(command, cwd=folder, check=True, env=REAL_ENVIRONMENT)


@pytest.mark.online
@pytest.mark.parametrize("installed_by", ["the user", "the setup"])
def test_husky_and_lint_staged(shop, run, installed_by):
    manifest = '{"scripts": {"prepare": "husky"}, "lint-staged": {"*.txt": "./lint"}}'
    files = {
        "package.json": manifest,
        "lint": HOOK,
        ".husky/pre-commit": "lint-staged\n",
        ".gitignore": "node_modules\n",
    }
    save(shop.root, files)
    run(shop.root, "npm", "install", "--no-save", "--ignore-scripts", "husky@9.1.7", "lint-staged@15.2.10")
    if installed_by == "the user":
        run(shop.root, "npm", "run", "prepare")
    _, folder = shop.new_lane()
    run(shop.root, "cp", "-a", "node_modules", folder)
    if installed_by == "the setup":
        assert shop.work(folder, "npm run --silent prepare") == ""
    assert_hook_runs(shop, folder)


@pytest.mark.online
@pytest.mark.parametrize("place", ["project", "home"])
def test_pre_commit_runs_with_its_own_python_and_the_environments_that_it_has(shop, run, account, tmp_path, place):
    environment = shop.root / ".venv" if place == "project" else account / "environments/tools"
    run(tmp_path, sys.executable, "-m", "venv", environment)
    run(tmp_path, environment / "bin/pip", "install", "--quiet", "pre-commit==4.0.1")
    hooks = make_repo(tmp_path / "hooks")
    files = {
        "pyproject.toml": '[project]\nname = "todo"\nversion = "1"\n[project.scripts]\ntodo = "todo:main"\n',
        "todo.py": 'def main():\n    return "No TODO" if "TODO" in open("note.txt").read() else 0\n',
        ".pre-commit-hooks.yaml": "- {id: todo, name: todo, entry: todo, language: python}\n",
    }
    config = f"repos:\n- {{repo: {hooks}, rev: {save(hooks, files)}, hooks: [id: todo]}}\n"
    save(shop.root, {".pre-commit-config.yaml": config, ".gitignore": ".venv\n"})
    cache = f"PRE_COMMIT_HOME={account}/.cache/pre-commit"
    run(shop.root, "env", cache, environment / "bin/pre-commit", "install", "--install-hooks")
    _, folder = shop.new_lane()
    assert_hook_runs(shop, folder)
    shop.work(folder, f"! touch {environment}/bin/x && ! touch {account}/.cache/pre-commit/repo*/todo.py")


def test_only_the_projects_own_hook_environments_are_shown(shop, account):
    cache = account / ".cache/pre-commit"
    shown = ["https://example.com/a", "https://example.com/a:x>1,<2", "https://example.com/a:default", "local:y"]
    hidden = ["https://example.com/ab", "https://example.com/a:private", "local:zed", "https://example.com:8/b"]
    hidden += ["https://oauth2:planted-secret@example.com/c", "https://planted-secret@example.com/d"]
    manifest = "- {id: two, additional_dependencies: [default]}"
    rows = [
        (name, "1", str(write(cache / f"repo{at}/.pre-commit-hooks.yaml", manifest).parent))
        for at, name in enumerate([*shown, *hidden])
    ]
    with closing(sqlite3.connect(cache / "db.db")) as db, db:
        db.execute("CREATE TABLE repos (repo, ref, path)")
        db.executemany("INSERT INTO repos VALUES (?, ?, ?)", rows)
    config = """repos:
- {repo: 'https://example.com/a', hooks: [{id: one, additional_dependencies: ['x>1,<2']}, {id: two}]}
- {repo: local, hooks: [additional_dependencies: [y]]}
- repo: https://example.com
- repo: https://oauth2
- repo: https://planted-secret@example.com/d
"""
    save(shop.root, {".pre-commit-config.yaml": config})
    _, folder = shop.new_lane()
    write(folder / ".pre-commit-config.yaml", config + "- repo: https://example.com/ab\n")
    seen = shop.work(folder, f"! grep planted-secret ~/.cache/pre-commit/db.db && ls {cache}")
    assert seen.split() == ["repo0", "repo1", "repo2", "repo3"]


@pytest.mark.parametrize(("hooks", "helper"), [("scripts", "_/husky.sh"), (".husky/_", "h")])
def test_of_the_ignored_files_beside_the_hooks_only_hooks_reach_a_lane(shop, hooks, helper):
    write(shop.root / hooks / ".gitignore", "*\n")
    for name in ("pre-commit", helper, ".env", "keys/pre-push", "update/key"):
        write(shop.root / hooks / name, HOOK)
    git(shop.root, "config", "core.hooksPath", hooks)
    copied = shop.new_lane()[1] / hooks
    names = {str(file.relative_to(copied)) for file in copied.rglob("*") if file.is_file()}
    assert names == {".gitignore", "pre-commit", helper}
