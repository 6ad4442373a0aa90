import pytest

from adeproj.projects.git import GitError, blobs
from cto.delegation.checks.weakening.tests_touched import flagged_tests, is_test_file
from tests.support.repos import git

TESTS = """tests/rows.csv app/test_cart.py shop/tests.py conftest.py pytest.ini src/cart.test.tsx src/__tests__/a.js
    jest.config.js vitest.config.mts playwright.config.ts cart_test.go src/tests.rs spec/cart_spec.rb .rspec
    app/src/test/java/Cart.java CartTest.kt lib/cart_test.exs Tests/ShopTests/Cart.swift CartTest.php phpunit.xml.dist
    Shop.Tests/Cart.cs"""
OTHERS = "src/contest.py latest.js attest/cart.go Contest.java Requests/Cart.cs docs/testing.md app/checks.py"


def test_tests_are_known_in_the_usual_layouts():
    assert [path for path in TESTS.split() if not is_test_file(path)] == []
    assert [path for path in OTHERS.split() if is_test_file(path)] == []


def test_changes_to_existing_tests_and_to_what_runs_them_are_flagged(shop):
    shop.commit(
        {f"tests/test_{name}.py": name for name in ("edited", "gone", "moved", "kept")}
        | {"package.json": '{"scripts": {"test": "jest"}}', "Makefile": "test:\n\tpytest\nrun:\n\tapp\n"}
    )
    shop.commit(
        {"tests/test_edited.py": "", "tests/test_gone.py": None, "tests/test_moved.py": None, "moved.py": "moved"}
        | {"tests/test_new.py": "new", "tests/é b/conftest.py": "", "package.json": '{"scripts": {"test": "true"}}'}
        | {"Makefile": "test:\n\tpytest\nrun:\n\tapp -v\n", "pyproject.toml": '[project]\nname = "store"\n'}
        | {"api/pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k cart"\n'}
    )
    assert {test.path: test.change for test in flagged_tests(shop.repo, shop.base, shop.head)} == {
        "api/pyproject.toml": "edited",
        "package.json": "edited",
        "tests/test_edited.py": "edited",
        "tests/test_gone.py": "deleted",
        "tests/test_moved.py": "deleted",
        "tests/é b/conftest.py": "edited",
    }


def test_a_script_that_the_test_command_names_is_flagged(shop):
    shop.commit({"bin/ci": "pytest", "app.py": ""})
    shop.commit({"bin/ci": "true", "app.py": "mended"})
    flagged = flagged_tests(shop.repo, shop.base, shop.head, "cd .&&./bin/ci -q")
    assert [test.path for test in flagged] == ["bin/ci"]


def test_added_and_renamed_tests_are_no_flag_and_weakened_ones_are(shop):
    test = "def test_{}():\n    assert total()\n".format
    rust = "fn total() {{ {} }}\n#[test]\n{}fn adds() {{}}\n".format
    shop.commit(
        {f"tests/test_{name}.py": test(name) for name in ("grown", "renamed", "skipped")}
        | {"src/mended.rs": rust(0, ""), "src/ignored.rs": rust(1, ""), "src/gone.rs": rust(2, "")}
    )
    shop.commit(
        {"tests/test_grown.py": test("grown") + test("more"), "tests/test_skipped.py": "@skip\n" + test("skipped")}
        | {"tests/test_renamed.py": None, "tests/test_named.py": test("renamed")}
        | {"src/mended.rs": rust(3, ""), "src/ignored.rs": rust(1, "#[ignore]\n"), "src/gone.rs": None}
    )
    assert {test.path: test.change for test in flagged_tests(shop.repo, shop.base, shop.head)} == {
        "src/gone.rs": "deleted",
        "src/ignored.rs": "edited",
        "tests/test_skipped.py": "edited",
    }


@pytest.mark.parametrize(("bytes_at_once", "processes"), [(2**24, 2), (500, 4)])
def test_many_changed_tests_are_read_in_batches_and_each_is_judged(shop, monkeypatch, bytes_at_once, processes):
    before = {f"tests/test_{number:02}.py": f"def test_a():\n    assert {number:02}\n" for number in range(20)}
    shop.commit(before)
    shop.commit({path: f"{text}# x\n" for path, text in before.items()} | {"tests/test_17.py": "def test_a(): pass\n"})
    runs, run = [], blobs.git_bytes
    monkeypatch.setattr(blobs, "git_bytes", lambda *args, **more: runs.append(args) or run(*args, **more))
    monkeypatch.setattr(blobs, "BYTES_AT_ONCE", bytes_at_once)
    assert [each.path for each in flagged_tests(shop.repo, shop.base, shop.head)] == ["tests/test_17.py"]
    assert len(runs) == processes


def test_a_blob_that_is_missing_is_not_taken_for_an_empty_one(shop):
    shop.commit({"a.txt": "A"})
    there, missing = git(shop.repo, "rev-parse", "HEAD:a.txt"), "1" * 40
    reader = blobs.Blobs(shop.repo, [there, missing], largest=100)
    assert reader.read(there).strip() == b"A"
    with pytest.raises(GitError, match="missing or damaged"):
        reader.read(missing)
