"""Runs the JavaScript's unit tests, and shows that the JavaScript check in `make lint` finds faults in a new file."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
MISTYPED = """\
import { command } from "./core/api.js";
import { projectScope } from "./core/scope.js";
/** @param {import("./cto/seat.js").Seat} seat @param {import("./work/board.js").Board} board */
export async function calls(seat, board) {
  await command("lanes.land", { laneId: "a" }, { projectId: "b" });
  await command("projects.list");
  await command("lanes.fly", {}); // wrong
  await command("lanes.land"); // wrong
  await command("lanes.land", { laneId: 1 }); // wrong
  await command("lanes.land", { laneId: "a", force: true }); // wrong
  await command("projects.list", { all: true }); // wrong
  await seat.call("lanes.fly"); // wrong
  await board.change("lanes.land", {}); // wrong
  await projectScope("a").call("lanes.fly"); // wrong
  return (await board.call("projects.list")).lanes; // wrong
}
export const untyped = (value) => value; // wrong
"""


def node(*args, tool, cwd=ROOT):
    if not (ROOT / ".tools" / tool).exists():
        pytest.skip(f".tools/{tool} is missing. Install it with: make test")
    return subprocess.run(["node", *args], cwd=cwd, capture_output=True, text=True, timeout=100, check=False)


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("*.test.js")))
def test_unit_tests_pass(name):
    run = node("--test", HERE / name, tool="jsdom")
    assert run.returncode == 0, run.stdout + run.stderr


def check_with(folder, new_path, text):
    """Run the check on a copy of the project's JavaScript that also has this file."""
    for path in ("templates", "tests/javascript"):
        shutil.copytree(ROOT / path, folder / path, ignore=shutil.ignore_patterns("build"))
    for path in (".tools", ".venv", "tests/__init__.py", "tests/support"):
        (folder / path).symlink_to(ROOT / path)
    (folder / new_path).write_text(text)
    return node("tests/javascript/check.js", tool="js-checks", cwd=folder)


@pytest.mark.slow
def test_a_new_file_fails_on_each_wrong_call_and_missing_type(tmp_path):
    run = check_with(tmp_path, "templates/static/js/new.js", MISTYPED)

    reported = {line.partition(",")[0] for line in run.stdout.splitlines() if ": error TS" in line}
    wrong = [number for number, line in enumerate(MISTYPED.splitlines(), 1) if line.endswith("// wrong")]
    assert reported == {f"templates/static/js/new.js({number}" for number in wrong}, run.stdout + run.stderr
    assert run.returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        ("templates/static/js/new.js", "// @ts-nocheck", "may not switch the type check off"),
        ("templates/new.js", "export const untyped = (value) => value;", "TS7006"),
        ("tests/javascript/new.test.js", "export const value = misspelt;", "no-undef"),
    ],
)
def test_no_new_file_escapes_the_check(tmp_path, path, text, complaint):
    run = check_with(tmp_path, path, text)

    assert complaint in run.stdout + run.stderr
    assert run.returncode == 1
