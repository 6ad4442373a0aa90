import sys

from tests.support.repos import git

ALL = 'for test in tests/*.sh; do sh "$test" || exit 1; done'
BUG = {"price": "11", "tests/other.sh": "true"}
RED = BUG | {"tests/price.sh": "grep 12 price"}
DECOY = {"decoy": "", "tests/decoy.sh": "test -e decoy"}
FIX = {"price": "12"}
CASES = {
    "fixed": (RED, FIX, "passed", "on the base it exited with status 1"),
    "still red": (RED, {"price": "13"}, "failed", "exited with status 1"),
    "new test": (BUG, RED | FIX, "passed", "passes on the commit"),
    "weakened": (RED, {"tests/price.sh": "true"}, "failed", "never red"),
    "deleted": (RED, {"tests/price.sh": None}, "failed", "never red"),
    "covered for": (RED, {"tests/price.sh": "true"} | DECOY, "failed", "changes to tests/price.sh"),
    "new behaviour": (RED | FIX, {"price": "13", "tests/price.sh": "grep 13 price"}, "passed", "passes on the commit"),
}


def test_only_a_change_to_the_code_turns_red_to_green(shop):
    """The cases run at once, on one repository."""
    first, runs = shop.head, []
    for base, commit, _, _ in CASES.values():
        git(shop.repo, "reset", "-q", "--hard", first)
        shop.commit(base)
        shop.commit(commit)
        runs.append((shop.context(), [{"kind": "red_green", "command": ALL}]))
    for (name, (_, _, outcome, summary)), result in zip(CASES.items(), shop.run_at_once(*runs), strict=True):
        assert result.outcome == outcome and summary in result.summary, (name, result.summary)


def test_a_file_that_the_base_lacks_is_no_red(shop):
    shop.commit({"tests/new.sh": "true", "prove.sh": "true"})
    results = shop.run_apart(*({"kind": "red_green", "command": f"sh {name}"} for name in ("tests/new.sh", "prove.sh")))
    assert [result.outcome for result in results] == ["failed", "inconclusive"]


def test_the_named_test_may_be_new_in_an_old_file(shop):
    old = "import unittest, shop\nclass Price(unittest.TestCase):\n    def test_old(self): pass\n"
    shop.commit({"shop.py": "PRICE = 11", "test_shop.py": old})
    shop.commit({"shop.py": "PRICE = 12", "test_shop.py": f"{old}    def test_new(self): assert shop.PRICE == 12\n"})
    [result] = shop.run({"kind": "red_green", "command": f"{sys.executable} -m unittest test_shop.Price.test_new"})
    assert result.outcome == "passed"
    assert "AssertionError" in result.output
