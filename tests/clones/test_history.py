"""Tags and history in lanes and checks, also of shallow and partial clones."""

import shutil
import zlib

import pytest

from adeproj.projects.clones import packs, partial
from adeproj.projects.lanes import reading
from adeproj.sandbox.git.repository import Repository
from tests.delegation.desk import head
from tests.support.clones import COMMIT, save, write
from tests.support.repos import branches, git, make_remote, make_repo

pytestmark = pytest.mark.slow


def overwrite(root, name, content):
    blob = git(root, "rev-parse", name)
    file = root / ".git/objects" / blob[:2] / blob[2:]
    file.unlink()
    file.write_bytes(zlib.compress(b"blob %d\0%s" % (len(content), content)))


@pytest.fixture
def upstream(tmp_path):
    """A repository with three prices in its history, which serves partial clones."""
    root = make_repo(tmp_path / "upstream")
    for price in "123":
        save(root, {"price": f"{price}\n"}, f"Price {price}")
        git(root, "tag", "-am", "Release", f"v1.{price}")
    git(root, "config", "uploadpack.allowFilter", "true")
    return root


@pytest.fixture
def blobless(upstream, open_shop, tmp_path):
    git(tmp_path, "clone", "-q", "--filter=blob:none", upstream.as_uri(), "shop")
    return open_shop(tmp_path / "shop")


@pytest.mark.parametrize("options", ["", "--depth=2", "--filter=blob:none", "--filter=tree:0", "--shared"])
def test_a_lane_and_a_check_describe_a_commit_as_the_users_clone_does(upstream, open_shop, tmp_path, options):
    git(upstream, "gc", "-q")
    git(tmp_path, "clone", "-q", *options.split(), upstream if "shared" in options else upstream.as_uri(), "shop")
    shop = open_shop(tmp_path / "shop")
    _, folder = shop.new_lane()
    look = "git describe --long; git rev-list --count HEAD; git status --short"
    seen = shop.work(folder, f"echo 4 > price && {COMMIT} && {look}")
    expected = f"v1.3-1-g{head(folder)[:7]}\n{3 if 'depth' in options else 5}"
    assert (seen, shop.checked(folder, look)) == (expected, expected)


def test_a_check_has_loose_and_packed_history_and_nothing_of_another_lane(shop):
    save(shop.root, {"price": "1\n"})
    git(shop.root, "gc", "-q")
    save(shop.root, {"price": "2\n"})
    _, other = shop.new_lane("Horns", horn="honk")
    git(shop.root, "update-ref", f"refs/remotes/origin/{git(other, 'branch', '--show-current')}", head(other))
    _, folder = shop.new_lane(price="3")
    look = f"git show HEAD~2:price HEAD~:price; git for-each-ref --format='%(refname)'; ! git cat-file -e {head(other)}"
    assert shop.checked(folder, f"git fsck --no-dangling && {look}").split() == ["1", "2", "refs/heads/main"]


def test_a_check_can_change_its_own_repository_but_not_the_projects_packs(shop):
    git(shop.root, "gc", "-q")
    _, folder = shop.new_lane(price="3")
    script = f"git config core.hooksPath hooks && touch new .git/hooks/new && {COMMIT} && git tag mine"
    packs = "for pack in .git/objects/info/.ade/history/*/pack/*.pack; do test -f $pack && ! rm -f $pack; done"
    shop.checked(folder, f"{script} && {packs} && ! touch .git/objects/info/alternates && test ! -e {shop.root}")
    assert git(shop.root, "tag") == git(shop.root, "fsck", "--no-dangling") == ""


def test_settings_that_a_check_writes_open_nothing_to_its_next_command(shop, tmp_path):
    secret = write(tmp_path / "private/run.sh", "#!/bin/sh\n")
    _, folder = shop.new_lane(price="3")
    setup = f"git config filter.x.clean {secret}; git config core.hooksPath {secret.parent}"
    assert shop.check(folder, f"test ! -e {secret}", setup_command=setup).outcome == "passed"


def test_an_overwritten_object_of_the_history_proves_nothing(shop):
    save(shop.root, {"price": "12\n"})
    _, folder = shop.new_lane(price="13")
    overwrite(shop.root, "HEAD:price", b"99\n")
    result = shop.check(folder, "git show HEAD~:price | grep 99")
    assert (result.outcome, "is damaged" in result.summary) == ("inconclusive", True)


def test_an_overwritten_file_proves_nothing_once_it_is_packed(shop):
    _, folder = shop.new_lane(price="13")
    overwrite(shop.root, f"{head(folder)}:price", b"99\n")
    git(shop.root, "repack", "-adq")
    assert shop.check(folder, "grep 99 price").outcome == "inconclusive"


def test_overwritten_history_proves_nothing_once_the_user_has_packed_it(shop):
    git(shop.root, "gc", "-q")
    save(shop.root, {"price": "12\n"})
    _, folder = shop.new_lane(price="13")
    overwrite(shop.root, "HEAD:price", b"99\n")
    git(shop.root, "repack", "-adq")
    result = shop.check(folder, "git show HEAD~:price | grep 99")
    assert (result.outcome, "is damaged" in result.summary) == ("inconclusive", True)


def test_only_newly_packed_objects_are_verified_and_only_once(shop):
    project = Repository.of(shop.root)
    git(shop.root, "gc", "-q")
    _, folder = shop.new_lane(price="13")
    git(shop.root, "gc", "-q")
    added = git(folder, "rev-list", "--objects", "--no-object-names", "main..").split()
    assert sorted(packs.unverified(project, packs.indexes(project), 20)) == sorted(added)
    shop.checked(folder, "test -s .git/objects/info/alternates")
    assert packs.unverified(project, packs.indexes(project), 20) == []


def test_a_worker_rebases_merges_and_amends_with_no_editor(shop):
    for key in ("core.editor", "sequence.editor"):
        git(shop.root, "config", key, "false")
    _, folder = shop.new_lane(price="1")
    save(shop.root, {"price": "2\n"})
    shop.work(folder, "! git rebase main && echo 3 > price && git add price && git rebase --continue")
    shop.work(folder, "echo 4 > price && git commit -qa --fixup HEAD && git rebase -i --autosquash main")
    save(shop.root, {"horn": "honk\n"})
    shop.work(folder, "git commit --amend && git merge --edit main")
    assert git(folder, "rev-list", "--count", "main..") == "2"


def test_a_blobless_clone_gets_the_files_of_an_older_branch(blobless):
    git(blobless.root, "branch", "old", "v1.1")
    lane = blobless.call("lanes.create", name="Old", baseBranch="old")
    folder = blobless.project.lanes.get(pk=lane["laneId"]).folder
    blobless.work(folder, f"grep 1 price && echo 9 > price && {COMMIT}")
    assert "-1\n+9" in blobless.call("lanes.diff", laneId="Old")["patch"]
    assert blobless.checked(folder, "cat price") == "9"


def test_a_worker_in_a_blobless_clone_reads_the_latest_changes(blobless):
    assert "-2\n+3" in blobless.work(blobless.new_lane()[1], "git show")


def test_a_blobless_clone_follows_its_remote_and_lands_and_pushes(blobless, upstream):
    lane, folder = blobless.new_lane(bell="ring")
    save(upstream, {"price": "1\n", "horn": "honk\n"})
    blobless.push(lane)
    assert head(folder) in branches(upstream).values()
    blobless.call("git.fetch")
    assert blobless.work(folder, "git rebase -q origin/main && cat price horn") == "1\nhonk"
    blobless.land(lane)
    assert (blobless.root / "bell").read_text() == "ring\n"
    assert git(blobless.root, "fsck", "--no-dangling") == ""


def test_a_blobless_clone_pushes_its_whole_history_to_an_empty_remote(blobless, tmp_path, monkeypatch):
    monkeypatch.setattr(partial, "RECENT_COMMITS", 1)
    git(blobless.root, "remote", "set-url", "--push", "origin", fork := make_remote(tmp_path / "fork.git"))
    lane, folder = blobless.new_lane(bell="ring")
    blobless.push(lane)
    assert git(fork, "show", f"{head(folder)}~3:price") == "1"


def test_a_blobless_clone_whose_remote_is_gone_says_so_before_work_starts(blobless, upstream):
    git(blobless.root, "branch", "old", "v1.1")
    shutil.rmtree(upstream)
    assert "partial clone" in blobless.refusal("lanes.create", name="Old", baseBranch="old")
    assert blobless.checked(blobless.new_lane(bell="ring")[1], "cat price") == "3"


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_diff_in_a_partial_clone_fetches_only_what_differs(upstream, open_shop, tmp_path, left_out):
    before = save(upstream, {"archive": "old\n", "price": "4\n"})
    after = save(upstream, {"price": "5\n"})
    save(upstream, {"archive": "new\n", "price": "6\n"})
    git(tmp_path, "clone", "-q", f"--filter={left_out}", upstream.as_uri(), "shop")
    root = open_shop(tmp_path / "shop").root
    assert "-4\n+5" in reading.diff_of(root, before, after).patch
    missing = git(root, "rev-list", "--objects", "--missing=print", "--no-walk", after)
    assert f"?{git(upstream, 'rev-parse', f'{after}:archive')}" in missing
    assert "-old\n+new" in reading.diff_of(root, after).patch


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--filter=tree:0"])
def test_a_rebased_lane_of_an_incomplete_clone_keeps_someone_elses_commit(upstream, open_shop, tmp_path, option):
    git(tmp_path, "clone", "-q", option, upstream.as_uri(), "shop")
    shop = open_shop(tmp_path / "shop")
    lane, folder = shop.new_lane(bell="ring")
    shop.push(lane)
    branch = git(folder, "branch", "--show-current")
    git(upstream, "switch", "-q", branch)
    theirs = save(upstream, {"horn": "honk\n"})
    git(upstream, "switch", "-q", "main")
    save(upstream, {"price": "4\n"})
    shop.call("git.fetch")
    shop.work(folder, "git rebase -q origin/main")
    assert theirs[:10] in shop.call("git.push", lane)["note"]
    shop.work(folder, f"git cherry-pick {theirs}")
    shop.push(lane)
    assert branches(upstream)[branch] == head(folder)
