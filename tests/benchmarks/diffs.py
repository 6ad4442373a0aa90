"""How the Changes tab copes with 20,000 changed lines: `python -m tests.benchmarks.diffs`.

The lines are this repository's own Python. It runs a real server and Chromium, and prints one row for each shape.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from tests.browser.visitor import FLAGS, SCREENS, Visitor
from tests.support.product import Product
from tests.support.repos import commit_files
from tests.support.work import Worker

ROOT = Path(__file__).parents[2]
CHANGED_LINES = 20_000
SHAPES = {"1 file": 1, "400 files": 400}
RUNS = 3
TIME_TO_OPEN = """async () => {
  const until = async (selector) => {
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    return performance.now() - began;
  };
  const began = performance.now();
  [...document.querySelectorAll("[role=tab]")].find((tab) => tab.textContent === "Changes").click();
  return [await until(".line"), await until(".line .is-keyword")];
}"""
TIME_TO_JUMP = """async () => {
  const scroller = document.querySelector(".diff-scroller");
  const { top, bottom } = scroller.getBoundingClientRect();
  const isInSight = (line) => line.getBoundingClientRect().top > top && line.getBoundingClientRect().top < bottom;
  const began = performance.now();
  scroller.scrollTop = scroller.scrollHeight * 0.8;
  while (![...document.querySelectorAll(".line")].some(isInSight)) await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""
FRAMES_WHILE_SCROLLING = """async () => {
  const frames = [];
  for (let last = performance.now(); frames.length < 300; last = performance.now()) {
    document.querySelector(".diff-scroller").scrollTop += 60;
    await new Promise(requestAnimationFrame);
    frames.push(performance.now() - last);
  }
  return frames;
}"""


def versions_of(files: int) -> tuple[dict[str, str], dict[str, str]]:
    """Return the files before and after a change that rewrites every other line."""
    source = [line for path in sorted((ROOT / "adeproj").rglob("*.py")) for line in path.read_text().splitlines()]
    size = CHANGED_LINES // files
    before, after = {}, {}
    for number in range(files):
        lines = source[number * size : (number + 1) * size]
        path = f"package_{number // 20}/module_{number}.py"
        before[path] = "".join(f"{line}\n" for line in lines)
        after[path] = "".join(f"{line}{'  # changed' * (at % 2)}\n" for at, line in enumerate(lines))
    return before, after


def measure(product: Product, browser: Browser, files: int) -> str:
    cto = product.new_project()
    before, after = versions_of(files)
    commit_files(cto.root, before)
    lane = cto.call("lanes.create", {"name": "Large"})
    commit_files(Worker(cto, {"sessionId": None, "lane": lane}).folder, after)
    runs = []
    for _ in range(RUNS):
        visitor = Visitor(browser.new_context(**SCREENS["desktop"]))
        visitor.open(cto, view="work", lane=lane["laneId"], tab="manage")
        page = visitor.page
        page.get_by_role("tab", name="Changes").wait_for()
        time.sleep(1)
        opened, coloured = page.evaluate(TIME_TO_OPEN)
        frames = sorted(page.evaluate(FRAMES_WHILE_SCROLLING))
        jumped = page.evaluate(TIME_TO_JUMP)
        with page.expect_response("**/lanes.listChanges") as poll:
            drawn = page.locator(".line").count()
        runs.append((opened, coloured, jumped, frames[150], frames[285], drawn, len(poll.value.body())))
        page.context.close()
    return " | ".join(f"{statistics.median(column):,.0f}" for column in zip(*runs, strict=True))


def main() -> None:
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        product = Product(Path(folder), {})
        try:
            product.start()
            browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
            print("| Shape | Lines ms | Colours ms | Jump ms | Frame ms | p95 ms | Drawn | Poll B |")  # noqa: T201
            for shape, files in SHAPES.items():
                print(f"| {shape} | {measure(product, browser, files)} |", flush=True)  # noqa: T201
        finally:
            product.close()


if __name__ == "__main__":
    main()
