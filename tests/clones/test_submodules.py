"""Submodules in lanes and checks. Their remotes are gone, so all comes from the project's folder."""

import shutil

import pytest

from adeproj.core.errors import Conflict
from adeproj.projects.clones import submodules
from adeproj.projects.lanes import changing
from adeproj.projects.moving import move_project
from tests.delegation.desk import head
from tests.support.clones import COMMIT, save, write
from tests.support.repos import git, make_repo

pytestmark = pytest.mark.slow
LOOK = "cat vendor/rates/rate vendor/rates/units/unit"


def submodule(repo, *args):
    return git(repo, "-c", "protocol.file.allow=always", "submodule", "-q", *map(str, args))


@pytest.fixture
def shop(shop, tmp_path):
    """It has a submodule at v1, which has a nested one. The tag v2 moves both on."""
    units = make_repo(tmp_path / "remotes/units")
    rates = make_repo(tmp_path / "remotes/rates")
    save(units, {"unit": "kg\n"})
    submodule(rates, "add", units, "units")
    save(rates, {"rate": "19\n"})
    git(rates, "tag", "v1")
    save(units, {"unit": "lb\n"})
    git(rates / "units", "pull", "-q")
    save(rates, {"rate": "25\n"})
    git(rates, "tag", "v2")
    submodule(shop.root, "add", "--name", "libraries/rates", rates, "vendor/rates")
    git(shop.root / "vendor/rates", "checkout", "-q", "v1")
    save(shop.root, {})
    submodule(shop.root, "update", "--init", "--recursive")
    shutil.rmtree(tmp_path / "remotes")
    return shop


def move_to_v2(shop, folder):
    shop.work(folder, f"(cd vendor/rates && git checkout -q v2 && git submodule -q update) && {COMMIT}")


def test_lanes_and_checks_have_nested_submodules_with_their_tags(shop):
    _, folder = shop.new_lane(bell="ring")
    look = f"git submodule update --init --recursive && {LOOK} && git -C vendor/rates describe --tags; git status -s"
    assert shop.work(folder, look) == shop.checked(folder, look) == "19\nkg\nv1"
    assert submodules.uninitialised(shop.root) == []


def test_a_moved_pointer_is_checked_landed_and_taken_in_by_another_lane(shop):
    lane, folder = shop.new_lane()
    other, other_folder = shop.new_lane("Horns", horn="honk")
    move_to_v2(shop, folder)
    assert shop.checked(folder, LOOK) == "25\nlb"
    shop.land(lane)
    assert (git(shop.root, "status", "-s"), (shop.root / "vendor/rates/units/unit").read_text()) == ("", "lb\n")
    shop.call("git.pull", other, mode="rebase")
    assert shop.work(other_folder, f"{LOOK}; git status -s") == "25\nlb"


def test_a_landing_keeps_the_users_edits_in_a_submodule(shop):
    lane, folder = shop.new_lane()
    move_to_v2(shop, folder)
    mine, moved = write(shop.root / "vendor/rates/rate", "mine\n"), head(folder)
    shop.land(lane)
    assert (head(shop.root), mine.read_text()) == (moved, "mine\n")


def test_a_worker_cannot_commit_in_a_submodule_or_change_what_git_runs_there(shop):
    _, folder = shop.new_lane()
    forbidden = [
        "git commit --allow-empty -m Mine",
        "git config core.fsmonitor x",
        "touch $(git rev-parse --git-dir)/hooks/x",
        f"touch {shop.root}/.git/modules/libraries/rates/x",
    ]
    shop.work(folder, " && ".join(["cd vendor/rates", *(f"! {command}" for command in forbidden)]))


def test_a_pointer_to_a_commit_that_the_project_lacks_is_neither_judged_nor_landed(shop):
    lane, folder = shop.new_lane()
    shop.work(folder, f"git update-index --cacheinfo 160000,{'1' * 40},vendor/rates && git commit -qm Move")
    result = shop.check(folder, "true")
    assert (result.outcome, "lacks the commit 111111111111" in result.summary) == ("inconclusive", True)
    assert "submodule vendor/rates" in shop.refusal("lanes.land", lane)


@pytest.mark.parametrize("path", ["vendor/rates", "vendor/rates/units"])
def test_a_submodule_that_is_not_initialised_is_empty_and_listed(shop, path):
    submodule((shop.root / path).parent, "deinit", "-f", path.rpartition("/")[2])
    _, folder = shop.new_lane(bell="ring")
    assert shop.work(folder, f"ls -A {path}") == shop.checked(folder, f"ls -A {path}") == ""
    assert submodules.uninitialised(shop.root) == [path]


def test_a_submodule_that_was_never_fetched_is_refused_and_leaves_no_lane(shop):
    for name in (".git/modules", "vendor/rates"):
        shutil.rmtree(shop.root / name)
    assert "vendor/rates is initialised, but was never fetched" in shop.refusal("lanes.create", name="Bells")
    assert (git(shop.root, "branch"), list(shop.root.glob(".ade/worktrees/b*"))) == ("* main", [])


def test_a_submodule_with_its_own_git_folder_works(shop):
    save(make_repo(shop.root / "vendor/local"), {"note": "here\n"})
    submodule(shop.root, "add", "./vendor/local", "vendor/local")
    save(shop.root, {})
    _, folder = shop.new_lane(bell="ring")
    look = "cat vendor/local/note; git -C vendor/local rev-list --count HEAD"
    assert shop.work(folder, look) == shop.checked(folder, look) == "here\n2"


def test_a_submodules_name_leads_nowhere_else(shop):
    _, folder = shop.new_lane()
    shop.work(folder, f"sed -i s,libraries/rates,../../escaped, .gitmodules && {COMMIT}")
    assert "can't be a submodule" in shop.check(folder, "true").summary


def test_a_red_green_check_has_the_submodules_on_both_sides(shop):
    _, folder = shop.new_lane()
    shop.work(folder, "mkdir tests && echo 'grep 25 vendor/rates/rate' > tests/rate.sh")
    move_to_v2(shop, folder)
    assert shop.check(folder, "sh tests/rate.sh", kind="red_green").outcome == "passed"


@pytest.mark.parametrize("work", ["none", "edit", "commit"])
def test_a_lane_goes_with_its_submodules_and_work_in_them_needs_a_yes(shop, work):
    git(shop.root, "config", "submodule.libraries/rates.ignore", "all")
    lane, folder = shop.new_lane()
    if work != "none":
        write(folder / "vendor/rates/rate", "mine\n")
    if work == "commit":
        save(folder / "vendor/rates", {})
        git(folder / "vendor/rates", "checkout", "-q", "v1")
    answer = shop.call("lanes.delete", lane)
    assert answer["status"] == ("sent" if work == "none" else "held")
    if work != "none":
        shop.approve(answer)
    assert (folder.exists(), list(shop.root.glob(".git/worktrees/*"))) == (False, [])
    assert git(shop.root / "vendor/rates", "fsck", "--no-dangling") == git(shop.root, "status", "-s") == ""


@pytest.mark.parametrize("replacement", ["echo x > vendor/rates", "rmdir vendor && ln -s README.md vendor"])
def test_a_landing_deletes_no_submodules_folder(shop, tmp_path, replacement):
    lane, folder = shop.new_lane()
    shop.work(folder, f"rm -rf vendor/rates .gitmodules && git add -A && {replacement} && {COMMIT}")
    notes, before = write(shop.root / "vendor/rates/notes", "mine\n"), head(shop.root)
    draft = shop.approve(shop.call("lanes.land", lane))
    assert "delete the submodule's folder vendor/rates" in draft.problem
    assert (notes.read_text(), head(shop.root)) == ("mine\n", before)
    notes.parent.rename(tmp_path / "kept")
    notes.parent.mkdir()
    replaced = head(folder)
    shop.land(lane)
    assert head(shop.root) == replaced


@pytest.mark.parametrize("move", ["ff-only", "merge", "rebase", "switch", "undo", "redo", "stash", "removed before"])
def test_no_other_move_deletes_a_submodules_folder(open_shop, tmp_path, move):
    root = open_shop(make_repo(tmp_path / "plain")).root
    with_file = save(root, {"lib": "x\n"})
    (root / "lib").unlink()
    notes = write(make_repo(root / "lib") / "notes", "mine\n")
    if move != "stash":
        save(root, {})
    later = git(root, "commit-tree", "-p", "HEAD", "-m", "A file again", f"{with_file}^{{tree}}")
    git(root, "branch", "later", later)
    if move == "redo":
        git(root, "branch", f"ade/undone-{with_file[:10]}", with_file)
    if move == "removed before":
        git(root, "rm", "-q", "--cached", "lib")
        git(root, "commit", "-qm", "Remove")
    before = git(root, "for-each-ref")
    with pytest.raises(Conflict, match="delete the submodule's folder lib"):
        if move in ("switch", "removed before"):
            changing.switch(root, "later", create=False)
        elif move == "stash":
            changing.stash(root, "Later", hidden=None)
        elif move in ("undo", "redo"):
            getattr(changing, move)(root)
        else:
            changing.take_in(root, later, move)
    assert (notes.read_text(), git(root, "for-each-ref")) == ("mine\n", before)


def test_a_merge_keeps_a_submodule_that_has_replaced_a_file(open_shop, tmp_path):
    root = open_shop(make_repo(tmp_path / "plain")).root
    save(root, {"lib": "x\n"})
    theirs = save(root, {"horn": "honk\n"})
    git(root, "reset", "-q", "--hard", "HEAD~")
    (root / "lib").unlink()
    make_repo(root / "lib")
    save(root, {})
    changing.take_in(root, theirs, "merge")
    assert (root / "horn").exists() and (root / "lib/.git").is_dir()


def test_a_submodule_that_cannot_follow_holds_back_no_other(shop):
    later = make_repo(shop.root / "vendor/taxes")
    newer = save(later, {"tax": "7\n"})
    git(later, "checkout", "-q", "HEAD~")
    submodule(shop.root, "add", "./vendor/taxes", "vendor/taxes")
    save(shop.root, {})
    lane, folder = shop.new_lane()
    shop.work(folder, "git -C vendor/taxes checkout -q main")
    move_to_v2(shop, folder)
    mine = write(shop.root / "vendor/rates/rate", "mine\n")
    shop.land(lane)
    assert (mine.read_text(), head(later)) == ("mine\n", newer)


def test_a_commit_that_a_submodule_leaves_stays_on_a_branch(shop):
    rates = shop.root / "vendor/rates"
    before, mine = head(rates), save(rates, {"rate": "mine\n"})
    save(shop.root, {})
    changing.undo(shop.root)
    assert head(rates) == before
    changing.redo(shop.root)
    assert head(rates) == mine
    assert git(rates, "for-each-ref", "--format=%(objectname)", "refs/heads/ade") == mine


@pytest.mark.parametrize("step", ["abort", "continue"])
def test_a_stopped_rebase_deletes_no_repositorys_folder(open_shop, tmp_path, step):
    root = open_shop(make_repo(tmp_path / "plain")).root
    theirs = save(root, {"price": "1\n"})
    git(root, "reset", "-q", "--hard", "HEAD~")
    save(root, {"price": "2\n"})
    save(root, {"lib": "x\n"})
    with pytest.raises(Conflict, match="stopped at conflicts"):
        changing.take_in(root, theirs, "rebase")
    write(root / "price", "3\n")
    notes = write(make_repo(root / "lib") / "notes", "mine\n")
    with pytest.raises(Conflict, match="delete the submodule's folder lib"):
        changing.abort(root, "rebase") if step == "abort" else changing.continue_rebase(root)
    assert notes.exists()


def test_a_landing_that_makes_a_submodule_a_plain_folder_overwrites_no_edit(shop):
    lane, folder = shop.new_lane()
    plain = "rm -rf vendor/rates .gitmodules && git add -A && mkdir vendor/rates"
    shop.work(folder, f"{plain} && echo vendored > vendor/rates/rate && {COMMIT}")
    assert git(folder, "cat-file", "blob", "HEAD:vendor/rates/rate") == "vendored"
    mine = write(shop.root / "vendor/rates/rate", "mine\n")
    shop.approve(shop.call("lanes.land", lane))
    assert mine.read_text() == "mine\n"


def test_a_lane_that_has_been_used_goes_on_working_after_the_project_moves(shop, tmp_path):
    _, folder = shop.new_lane()
    shop.work(folder, f"echo 1 > first && {COMMIT}")
    moved = shop.root.rename(tmp_path / "moved")
    move_project(shop.project, moved, shop.user)
    folder, shop.root = moved / folder.relative_to(shop.root), moved
    move_to_v2(shop, folder)
    assert shop.checked(folder, f"cat first && {LOOK}") == "1\n25\nlb"
