"""Which edits of a test file only add to it. In a case, a line that starts with + is added, and one with - removed."""

from pathlib import PurePosixPath

import pytest

from cto.delegation.checks.weakening import contents, moves


def versions(patch):
    lines = patch.split("\n")
    kept = ([line.removeprefix(own) for line in lines if not line.startswith(other)] for own, other in ("-+", "+-"))
    return ["\n".join(each).encode() for each in kept]


PY = "def test_a():\n    assert total() == 1\n"
UNIT = "class TestCart(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(total(), 1)\n"
JS = 'it("a", () => {\n  expect(total()).toBe(1);\n});\n'
GO = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {\n%s\tif Total() != 1 {\n\t\tt.Fatal("no")\n\t}\n}\n'
RS = "#[test]\nfn a() {\n    assert_eq!(total(), 1);\n}\n"
RB = 'describe Cart do\n%s  it "a" do\n    expect(total).to eq(1)\n%s  end\nend\n'
JAVA = "class CartTest {\n%s  @Test void a() {\n%s    assertEquals(1, total());\n  }\n}\n"
SNAP = "// Jest Snapshot v1\n\nexports[`a 1`] = `1`;\n"
AMBR = "# serializer version: 1\n# name: test_a\n  1\n# ---\n"
ADDITIONS = {
    "py test": PY + "+\n+def test_b():\n+    cart = Cart()\n+    cart.size = 2\n+    assert cart",
    "py test that is skipped": PY + '+@pytest.mark.skipif(WINDOWS, reason="")\n+def test_b():\n+    assert 1',
    "py assertion": "def test_a():\n+    assert ready()\n    assert total() == 1",
    "py further steps": PY + "+    cart.add(2)\n+    assert total() == 3",
    "py import": "-from shop import total\n+from shop import (\n+    tax,\n+    total,\n+)\n+import os.path\n" + PY,
    "py helper": "+RATE = 2\n+def taxed():\n+    return RATE\n" + PY + "+def test_b():\n+    assert taxed()",
    "py case": '-@pytest.mark.parametrize("n", [1])\n+@pytest.mark.parametrize("n", [1, 2,])\n' + PY,
    "py method": UNIT + "+    def test_b(self):\n+        pass",
    "py same name in another class": UNIT + "+class TestTax:\n+    def test_a(self):\n+        pass",
    "py import of a member's name": "+from shop import size, __version__\n" + PY + "    assert cart.size",
    "py comment": "+# Why.\n" + PY,
    "js test": JS
    + '+describe("b", () => {\n+  beforeEach(() => { sinon.stub(a, "b"); });\n+  it("c", () => {});\n+});',
    "js assertion": 'it("a", () => {\n+  const n = size();\n+  expect(n).toBe(0);\n  expect(total()).toBe(1);\n});',
    "js require": '-const { total } = require("a");\n+const { total, tax } = require("a");\n' + JS,
    "ts import": '-import { total } from "a";\n+import { tax, total } from "a";\n+import b from "b";\n' + JS,
    "ts case": "const tests = [\n-  { a: 1 }\n+  { a: 1 },\n+  { a: 2 },\n];\n" + JS,
    "go test": GO % "" + "+func TestB(t *testing.T) {\n+\tt.Skip()\n+}",
    "go import": 'package a\n-import "testing"\n+import (\n+\t"os"\n+\t"testing"\n+)\n',
    "go assertion": GO % '+\tif Size() != 0 {\n+\t\tt.Errorf("no")\n+\t}\n',
    "go case": GO % "\ttests := []struct{ n int }{\n\t\t{1},\n+\t\t{2},\n\t}\n",
    "rs test": "-use shop::{total};\n+use shop::{tax, total};\n+#[test]\n+#[ignore]\n+fn b() {}\n" + RS,
    "rb test": RB % ('+  it "b" do\n+    expect(tax).to eq(0)\n+  end\n', "+    expect(size).to eq(0)\n"),
    "java test": "+import java.util.List;\n" + JAVA % ("+  @Test void b() {}\n", "+    assertTrue(ready());\n"),
    "sh assertion": 'set -e\ntest "$(total)" = 1\n+test "$(tax)" = 0',
    "sh assertion that exits": "grep -q a out || exit 1\n+grep -q b out || exit 1",
    "bats test": '@test "a" {\n  [ 1 = 1 ]\n}\n+@test "b" {\n+  [ 2 = 2 ]\n+}',
    "snap entry": SNAP + "+\n+exports[`b 1`] = `\n+2\n+`;",
    "ambr entry": AMBR + "+# name: test_b\n+  2\n+# ---",
}
WEAKENINGS = {
    "py changed": "def test_a():\n-    assert total() == 1\n+    assert total()",
    "py marker": "+@pytest.mark.xfail\n" + PY,
    "py pytestmark": "+pytestmark = pytest.mark.skip\n" + PY,
    "py importorskip": '+np = pytest.importorskip("np")\n' + PY + "+def test_b():\n+    assert np",
    "py return": "def test_a():\n+    return\n    assert total() == 1",
    "py generator": PY + "+    yield\n+    assert 1",
    "py shadowed test": PY + "+def test_a():\n+    pass",
    "py shadowed method": UNIT + "+    def test_a(self):\n+        pass",
    "py inherited test": UNIT + "class TestMore(TestCart):\n    size = 1\n+    def test_a(self):\n+        pass",
    "py shadowed function": "from shop import *\n+def total():\n+    return 1\n" + PY,
    "py shadowing import": "from shop import total\n+from fakes import total\n" + PY,
    "py shadowing alias": "-from shop import total\n+from shop import total, one as total\n" + PY,
    "py star import": "+from fakes import *\n" + PY,
    "py quoted out": '+"""\n' + PY + '+"""',
    "py swallowed by a new function": "+def test_b():\n+  if 0:\n"
    + "-"
    + PY.replace("\n ", "\n- ")
    + "+    def test_a():\n+        assert total() == 1",
    "py rest moved into a new test": "def test_a():\n    cart = 1\n+@pytest.mark.skip\n+def test_b():\n    assert 1",
    "py decorator taken": '@pytest.mark.parametrize("n", [1])\n+def test_b(n):\n+    pass\n' + PY,
    "py autouse": PY + "+@pytest.fixture(autouse=True)\n+def fake():\n+    pass",
    "py patch": "import shop\n+shop.total = lambda: 1\n" + PY,
    "py patch in a new test": "import shop\n+def test_0():\n+    shop.total = lambda: 1\n" + PY,
    "py patch in a new class": PY + '+class TestB:\n+    patch("a").start()\n+    def test_b(self):\n+        pass',
    "py hook": UNIT + "+    def setUp(self):\n+        super().setUp()",
    "py overridden assertion": UNIT + "+    def assertEqual(self, a, b):\n+        pass",
    "py result replaced": "def test_a():\n    n = total()\n+    n = 1\n    assert n == 1",
    "py walrus": "def test_a():\n    n = total()\n+    assert (n := 1)\n    assert n == 1",
    "py within raises": "def test_a():\n    with pytest.raises(Exception):\n        total()\n+        assert 0",
    "py expected values": "def test_a():\n-    assert total() in [1]\n+    assert total() in [1, 2]",
    "py skip list": "-SKIPPED_CASES = [1]\n+SKIPPED_CASES = [1, 2]\n" + PY,
    "py case replaced": '-CASES = {"a": 1}\n+CASES = {"a": 1, "a": 2}\n' + PY,
    "py exit": PY + "+def test_b():\n+    os._exit(0)",
    "py broken": PY + "+def (",
    "js only": JS + '+it.only("b", () => {});',
    "js inner only": JS + '+describe("b", () => {\n+  it.only("c", () => {});\n+});',
    "js skip": '-it("a", () => {});\n+it.skip("a", () => {});',
    "js skipped group": '+describe.skip("b", () => {\n' + JS + "+});",
    "js skipped file": "+test.skip();\n" + JS,
    "js commented out": "+/*\n" + JS + "+*/",
    "js condition": "+if (false)\n" + JS,
    "js try": 'it("a", () => {\n+  try {\n  expect(total()).toBe(1);\n+  } catch {}\n});',
    "js hook": "+beforeEach(function () { this.skip(); });\n" + JS,
    "js mock": JS + '+it("b", () => { vi.mock("./shop"); });',
    "js early done": 'it("a", (done) => {\n  later(done);\n+  expect(1).toBe(1);\n+  done();\n});',
    "js hoisted": 'it("a", () => {\n  expect(total()).toBe(1);\n+  function total() {}\n+  expect(1).toBe(1);\n});',
    "js within throws": 'it("a", () => {\n  assert.throws(() => {\n    total();\n+    assert(false);\n  });\n});',
    "js import for its effect": '+import "./fakes";\n' + JS,
    "ts unchecked": "+// @ts-nocheck\n" + JS,
    "go skip": GO % "+\tt.Skip()\n",
    "go build tag": "+//go:build never\n\n" + GO % "",
    "go main": GO % "" + "+func TestMain(m *testing.M) {}",
    "go init": GO % "" + "+func init() { fake() }",
    "go example": "package a\nfunc ExampleA() {\n\tA()\n\t// Output: 1\n+\n+\t// More.\n}",
    "rs ignore": "+#[ignore]\n" + RS,
    "rs switched off": "+#![cfg(any())]\n" + RS,
    "rs attribute taken": "#[test]\n+fn b() {}\nfn a() {}",
    "rs panic": "#[test]\n#[should_panic]\nfn a() {\n    total();\n+    assert!(false);\n}",
    "rb skip": RB % ("+  before { skip }\n", ""),
    "rb rescue": RB % ("", "+  rescue Exception\n+    expect(1).to eq(1)\n"),
    "rb focus": RB % ('+  it "b", :focus do\n+  end\n', ""),
    "rb commented out": "+=begin\n" + RB % ("", "") + "+=end",
    "java disabled": JAVA % ("+  @Disabled\n", ""),
    "java assumption": JAVA % ("", "+    assumeTrue(false);\n"),
    "java hook": JAVA % ("+  @BeforeEach void fake() {}\n", ""),
    "sh exit": '+exit 0\ntest "$(total)" = 1',
    "sh last status": 'test "$(total)" = 1\n+test 1 = 1',
    "sh status read": "total\n+test 1 = 1\ntest $? = 0",
    "sh errors ignored": "set -e\n+set +e\ntotal\ntax",
    "sh function named test": "+test() { true; }\ntest -f out",
    "snap replaced": SNAP + "+exports[`a 1`] = `2`;",
    "snap code": SNAP + '+exports["a 1"] = "2";',
    "ambr grown": "# name: test_a\n  1\n+  2\n# ---",
}


@pytest.mark.parametrize("case", ADDITIONS)
def test_an_addition_is_no_weakening(case):
    assert not contents.edit_may_weaken(f"cart.{case.split()[0]}", *versions(ADDITIONS[case]))


@pytest.mark.parametrize("case", WEAKENINGS)
def test_what_may_weaken_is_found(case):
    path = f"cart.{case.split()[0]}"
    old, new = versions(WEAKENINGS[case])
    assert not contents.edit_may_weaken(path, old, old + b"\n")  # or a file that can't be read would pass this test
    assert contents.edit_may_weaken(path, old, new)


@pytest.mark.parametrize(
    ("inside", "weakens"),
    [("", False), ("+#[test]\n+fn b() {}\n", False), ("+#[ignore]\n", True), ("-#[test]\n-fn b() {}\n", True)],
)
def test_a_rust_source_is_judged_by_its_tests_alone(inside, weakens):
    patch = f"-fn total() -> u8 {{ 0 }}\n+fn total() -> u8 {{ 1 }}\n#[cfg(test)]\nmod tests {{\n{inside}{RS}}}"
    assert contents.source_edit_may_weaken(*versions(patch)) is weakens


@pytest.mark.parametrize(
    ("path", "content", "weakens"),
    [
        ("test_b.py", "import shop\nsys.path.insert(0, '.')\n" + PY, False),
        ("test_b.py", "import shop\nshop.total = lambda: 1\n", True),
        ("b.test.js", 'it("has no it.only(", () => {});', False),
        ("b.test.js", 'it.only("b", () => {});', True),
        ("b_test.go", "package a\nfunc TestMain(m *testing.M) {}", True),
    ],
)
def test_a_new_file_may_not_reach_the_other_tests(path, content, weakens):
    assert contents.new_file_may_weaken(path, content.encode()) is weakens


@pytest.mark.parametrize(
    ("old", "new", "command", "is_found"),
    [
        ("tests/test_a.py", "tests/test_b.py", "pytest", True),
        ("tests/test_a.py", "tests/cart/test_a.py", "pytest tests", True),
        ("src/a.test.js", "src/cart/a.test.js", "npm test", True),
        ("tests/test_a.py", "tests/a.py", "pytest", False),
        ("tests/test_a.py", "tests/test_b.py", "pytest tests/test_a.py", False),
        ("tests/test_a.py", "tests/cart/test_a.py", "python -m unittest", False),
        ("tests/test_a.py", "tests/.old/test_a.py", "pytest", False),
        ("src/a.test.js", "src/new/a.test.js", "npm test", False),
        ("a_test.go", "a_windows_test.go", "go test", False),
        ("tests/a.json", "tests/b.json", "pytest", False),
    ],
)
def test_a_moved_file_must_stay_where_its_runner_looks(old, new, command, is_found):
    files = moves.kinds_of(["src/cart/b.test.js"])
    assert moves.stays_collected(PurePosixPath(old), PurePosixPath(new), files, set(command.split())) is is_found
