from cto.delegation.checks.weakening.tests_touched import flagged_tests, is_test_file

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
