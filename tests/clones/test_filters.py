"""Content filters other than Git LFS."""

import os
import subprocess
import sys

import pytest

from tests.support.clones import COMMIT, save, write
from tests.support.repos import git

pytestmark = pytest.mark.slow
SCRIPT = '#!/bin/sh\nawk 1 | base64 "$@"\n'


def use_filter(shop, clean, smudge, scope="--global"):
    git(shop.root, "config", scope, "filter.store.clean", clean)
    git(shop.root, "config", scope, "filter.store.smudge", smudge)
    prices = write(shop.root / "prices.dat", "tea 3\n")
    os.utime(prices, (1, 1))  # or git would not trust the file's date
    save(shop.root, {".gitattributes": "*.dat filter=store\n"})


def change_check_and_land(shop):
    lane, folder = shop.new_lane()
    shop.work(folder, f"sed -i s/3/4/ prices.dat && {COMMIT}")
    assert shop.checked(folder, "touch prices.dat; git status -s; cat prices.dat") == "tea 4"
    shop.land(lane)
    assert (shop.root / "prices.dat").read_text() == "tea 4\n"
    return git(shop.root, "cat-file", "blob", "HEAD:prices.dat")


@pytest.mark.parametrize("place", ["system folder", "home", "PATH", "repository", "project's environment"])
def test_a_filter_works_wherever_its_program_is(shop, account, monkeypatch, place):
    program = "base64"
    if place == "home":
        write(account / "tools/store", SCRIPT)
        program = "~/tools/store"
    elif place == "PATH":
        monkeypatch.setenv("PATH", f"{write(account / 'bin/store', SCRIPT).parent}:{os.environ['PATH']}")
        program = "store"
    elif place == "repository":
        write(shop.root / "tools/store", SCRIPT)
        program = "tools/store"
    elif place == "project's environment":
        write(shop.root / ".gitignore", ".venv\n")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
        program = f"{shop.root}/.venv/bin/python -m base64"
    use_filter(shop, program, f"{program} -d", "--global" if place in ("home", "PATH") else "--local")
    assert change_check_and_land(shop) == "dGVhIDQK"


def test_attributes_outside_the_commit_and_a_filter_with_one_direction_work(shop):
    git(shop.root, "config", "filter.strip.clean", "grep -v output")
    write(shop.root / ".git/info/attributes", "*.nb filter=strip\n")
    os.utime(write(shop.root / "sums.nb", "code\noutput\n"), (1, 1))
    save(shop.root, {})
    _, folder = shop.new_lane()
    shop.work(folder, f"printf 'more\\noutput\\n' >> sums.nb && {COMMIT}")
    assert shop.checked(folder, "echo output >> sums.nb; git diff; git show HEAD:sums.nb") == "code\nmore"


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_any_name_of_a_project_or_a_file_works(open_shop, tmp_path, object_format):
    git(tmp_path, "init", "-q", "-b", "main", f"--object-format={object_format}", "my: shop é")
    save(tmp_path / "my: shop é", {"README.md": "Shop\n"})
    shop = open_shop(tmp_path / "my: shop é")
    for name in ('a "b"\n\\c.dat', os.fsdecode(b"caf\xe9.dat"), "-x.dat"):
        write(shop.root / name, "tea 3\n")
    use_filter(shop, "base64", "base64 -d")
    git(shop.root, "gc", "-q")
    _, folder = shop.new_lane(bell="ring")
    look = "cat ./*.dat | uniq; git rev-list --count HEAD~"
    assert shop.work(folder, look) == shop.checked(folder, look) == "tea 3\n2"


def test_a_sparse_checkout_gives_a_sparse_lane_and_a_whole_check(shop):
    write(shop.root / "archive/old.dat", "tea 1\n")
    use_filter(shop, "base64", "base64 -d")
    git(shop.root, "sparse-checkout", "set", "src")
    _, folder = shop.new_lane(bell="ring")
    assert shop.work(folder, "test ! -e archive && cat prices.dat && git status -s") == "tea 3"
    assert shop.checked(folder, "cat archive/old.dat") == "tea 1"


def test_a_filter_that_the_user_never_defined_does_nothing(shop):
    save(shop.root, {".gitattributes": "*.dat filter=store\n", "prices.dat": "tea 3\n"})
    assert change_check_and_land(shop) == "tea 4"


def test_a_missing_program_is_refused_for_a_lane_and_a_check(shop, account):
    program = write(account / "store", SCRIPT)
    use_filter(shop, str(program), f"{program} -d")
    _, folder = shop.new_lane(bell="ring")
    program.unlink()
    refusal = shop.refusal("lanes.create", name="Horns")
    assert "filter 'store' does not work" in refusal and "not found" in refusal
    result = shop.check(folder, "true")
    assert (result.outcome, "filter 'store'" in result.summary) == ("inconclusive", True)


@pytest.mark.parametrize("without_key", ["exit 1", "cat"])
def test_a_filter_that_lacks_its_key_is_refused_until_an_admin_shows_it(shop, account, settings, without_key):
    key = write(account / "key", "planted-secret")
    cipher = (
        f"if test -f {key}; then openssl enc {{}} -aes-256-cbc -pbkdf2 -nosalt -a -kfile {key}; else {without_key}; fi"
    )
    use_filter(shop, cipher.format("-e"), cipher.format("-d"))
    assert "filter 'store' does not work" in shop.refusal("lanes.create", name="Bells")
    settings.SANDBOX_PATHS = shop.launcher.extra_paths = (key,)
    assert "tea" not in change_check_and_land(shop)


def test_a_credential_in_the_accounts_filter_reaches_no_sandbox(shop):
    git(shop.root, "config", "--global", "filter.other.clean", "openssl enc -aes-256-cbc -k planted-secret")
    assert "planted-secret" not in shop.work(shop.new_lane()[1], "git config --list")


def test_a_workers_filter_script_reaches_nothing_outside_the_check(shop, tmp_path):
    write(shop.root / "store", SCRIPT)
    use_filter(shop, "./store", "./store -d", "--local")
    _, folder = shop.new_lane()
    outside = write(tmp_path / "outside", "")
    attack = f"(echo ran > {outside}; touch .git/objects/info/ran {shop.root}/ran) 2>/dev/null"
    shop.work(folder, f"sed -i '1a {attack}' store && git commit -qm Work store")
    assert shop.checked(folder, "test ! -e .git/objects/info/ran && cat prices.dat") == "tea 3"
    assert (outside.read_text(), (shop.root / "ran").exists()) == ("", False)


def test_settings_in_the_work_tree_open_no_path(shop, account):
    secret = write(account / "private/run.sh", SCRIPT)
    save(shop.root, {"shared.cfg": f'[filter "x"]\nclean = {secret}\n[core]\nhooksPath = {secret.parent}\n'})
    git(shop.root, "config", "include.path", "../shared.cfg")
    shop.work(shop.new_lane()[1], f"test ! -e {secret}")


def test_a_workers_filter_script_reads_no_credential_when_the_server_runs_it(shop):
    git(shop.root, "remote", "add", "origin", "https://user:planted-secret@example.invalid/shop.git")
    write(shop.root / "store", "#!/bin/sh\ncat\n")
    use_filter(shop, "./store", "cat", "--local")
    lane, folder = shop.new_lane()
    write(folder / "store", f"#!/bin/sh\ngrep url {shop.root}/.git/config; cat\n")
    write(folder / "prices.dat", "tea 4\n")
    read = shop.call("lanes.diff", lane)["patch"]
    shop.call("git.commit", lane, message="Raise")
    for seen in (read, git(folder, "cat-file", "blob", "HEAD:prices.dat")):
        assert "https://example.invalid/shop.git" in seen and "planted-secret" not in seen


def test_no_configuration_is_copied_for_a_repository_without_a_filter(shop):
    lane, _ = shop.new_lane(bell="ring")
    shop.call("git.status", lane)
    assert list(shop.root.glob(".git/modules/.ade/cleaned-configs")) == []


@pytest.mark.parametrize("set_by", ["attributes", "core.autocrlf"])
def test_a_filter_runs_where_git_converts_line_endings(shop, set_by):
    use_filter(shop, "tr a-z A-Z", "tr A-Z a-z")
    if set_by == "attributes":
        save(shop.root, {".gitattributes": "* text=auto eol=crlf\n*.dat filter=store\n"})
    else:
        git(shop.root, "config", "core.autocrlf", "true")
    (shop.root / "prices.dat").unlink()
    git(shop.root, "checkout", "-q", "prices.dat")
    os.utime(shop.root / "prices.dat", (1, 1))
    git(shop.root, "update-index", "--refresh")
    _, folder = shop.new_lane(bell="ring")
    assert (folder / "prices.dat").read_bytes() == (shop.root / "prices.dat").read_bytes() == b"tea 3\r\n"
    assert shop.checked(folder, "cat prices.dat") == "tea 3"


@pytest.mark.parametrize("attributes", ["text eol=crlf", "text", "text=auto eol=crlf"])
@pytest.mark.parametrize("stored", [b"grn 3\r\nsvt 4\r\n", b"grn 3\r\nsvt 4\n"])
def test_a_file_that_is_stored_with_other_line_endings_is_filtered(shop, attributes, stored):
    (shop.root / "prices.dat").write_bytes(stored)
    save(shop.root, {})
    write(shop.root / ".gitattributes", f"*.dat filter=store {attributes}\n")
    git(shop.root, "add", ".gitattributes")
    git(shop.root, "commit", "-qm", "Filter the prices")
    for direction in ("clean", "smudge"):
        git(shop.root, "config", f"filter.store.{direction}", "tr a-z n-za-m")
    (shop.root / "prices.dat").unlink()
    git(shop.root, "checkout", "--", "prices.dat")
    _, folder = shop.new_lane()
    assert (folder / "prices.dat").read_bytes() == (shop.root / "prices.dat").read_bytes()
    assert shop.checked(folder, "head -c 3 prices.dat") == "tea"
