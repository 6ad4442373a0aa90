"""Follows docs/tutorial.md from an empty home to a landing.

The page has four shell blocks. The first installs adeproj, which needs a package index and is left to the packaging
tests. The second and the fourth run in bash as they are written. The third starts the server, with a free port added.
Whatever the page sets in bold is a control, and the test presses exactly those, in the page's order.

To take the page's pictures again, run this test with TUTORIAL_PICTURES=docs/images.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.support.model_server import Reply
from tests.support.waiting import until
from tests.support.work import runs

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
VERDICT_MS = 90_000
TITLE = "Add a discount to total()"
WORKERS_COMMAND = """
cat > cart.py <<'END'
def total(prices, discount=0):
    return sum(prices) * (100 - discount) / 100
END
cat >> cart_test.py <<'END'

    def test_discount(self):
        self.assertEqual(total([10, 30], discount=25), 30)
END
git commit -qam "Add a discount to total()"
"""


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


def run_block(block, product):
    """Run it as the reader would, and return all that it printed."""
    done = subprocess.run(
        ["bash", "-ec", block], env=product.env, cwd=product.user_home, text=True, capture_output=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def script_the_model(model, request):
    task = {"title": TITLE, "initialPrompt": "Add an optional discount in percent to total() in cart.py. Test it."}
    first_read = "This is a small Python shop. `cart.py` adds up prices, and `make test` runs its one test."
    model.on("Introduce yourself", Reply(first_read))
    model.on(request, Reply(calls=[("spawnChat", task)]), Reply("A worker has it. I will report its verdict."))
    model.on("] Add an optional discount", runs(WORKERS_COMMAND), Reply("I added the discount and a test."))
    model.on(
        f"Verified: {TITLE}", Reply("The discount is verified: `make test` passes on its commit. You can land it.")
    )


class Reader:
    """Does what the page says, and notes which controls that took."""

    def __init__(self, visitor):
        self.page = visitor.page
        self.pressed = []

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=re.compile(rf"^{re.escape(name)}\b")).click()
        self.pressed.append(name)

    def sees(self, place, words):
        assert f'"{words}"' in PAGE
        expect(place).to_contain_text(words, timeout=VERDICT_MS)

    def take_picture(self, name):
        assert f"(images/{name})" in PAGE
        if folder := os.environ.get("TUTORIAL_PICTURES"):
            self.page.screenshot(path=Path(folder, name))


def test_a_reader_gets_from_an_empty_home_to_a_landing(new_product, new_visitor, model, sandbox_works):
    _install, make_repository, serve, look_at_main = blocks("sh")
    request = blocks("text")[0].strip()
    script_the_model(model, request)
    product = new_product(models=False, first_start=True, ADE_LOCAL_BASE_URL=f"{model.address}/v1")
    (product.user_home / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")

    run_block(make_repository, product)
    program, command, *args = shlex.split(serve.replace("~", shlex.quote(str(product.user_home))))
    assert (program, command) == ("ade", "serve")
    product.start(*args)
    link = until(lambda: re.search(r"http://\S+/sign-in/\S+", product.log.read_text()), "the link is printed")[0]

    visitor = new_visitor()
    reader = Reader(visitor)
    visitor.page.goto(link)
    reader.press("Sign in as owner")
    reader.press("Start the thread")
    expect(visitor.turn("Opening turn")).to_contain_text("This is a small Python shop.")
    visitor.expect_idle()

    card = visitor.group("Environment")
    expect(card.get_by_label("Test command")).to_have_value("make test")
    reader.take_picture("tutorial-environment.png")
    reader.press("Accept and try it")
    reader.sees(card, "The setup works, and the tests pass.")
    reader.press("Close")

    visitor.composer.fill(request)
    reader.press("Send")
    expect(visitor.turn(f"Verified: {TITLE}")).to_contain_text("You can land it.", timeout=VERDICT_MS)
    visitor.expect_idle()
    reader.take_picture("tutorial-verified.png")
    assert "Ran 1 test" in run_block(look_at_main, product)

    reader.press("Work", "link")
    visitor.roster.get_by_role("link", name=TITLE).click()
    reader.press("Changes", "tab")
    expect(visitor.group("What will land")).to_contain_text("cart.py")
    expect(visitor.group("What would land")).to_contain_text("main has not moved")
    reader.take_picture("tutorial-land.png")
    reader.press("Proof", "tab")
    expect(visitor.work.get_by_role("tabpanel", name="Proof")).to_contain_text("make test")
    reader.press("Land")
    reader.sees(visitor.work, "Done, and proven")

    printed = run_block(look_at_main, product)
    assert TITLE in printed
    assert "Ran 2 tests" in printed
    assert reader.pressed == re.findall(r"\*\*(.+?)\*\*", PAGE)
