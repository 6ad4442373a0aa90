import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from adeproj.sandbox.git import own_git
from cto.delegation.checks import workdir
from cto.delegation.checks.kinds import browser, visits
from cto.delegation.checks.kinds.sites import gives_hash
from tests.delegation.checks.shop import command, outcomes
from tests.support.product import free_port
from tests.support.services import find_program

APP = """
import os, socketserver, subprocess
from http.server import SimpleHTTPRequestHandler

commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], text=True).strip()
assert not any(commit in value for value in os.environ.values())

class Handler(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("X-Commit", commit)
        super().end_headers()

socketserver.ThreadingTCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PAGE = """<form onsubmit="cart.textContent = 'Added ' + part.value; return false"><input id=part></form>
<button onclick="cart.textContent = 'Paid'">Pay</button><p id=cart></p><p hidden>Sold out</p>"""
SERVE = f"{sys.executable} -S app.py"


@pytest.fixture
def live(tmp_path):
    """The URL of a site on the machine's loopback, which serves the folder `live`."""
    (tmp_path / "live").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "live")) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def url(address, **more):
    return {"kind": "url", "url": address, **more}


def journey(*steps, **more):
    fields = ("action", "target", "value")
    return {"kind": "journey", "steps": [dict(zip(fields, step, strict=False)) for step in steps], **more}


def test_a_hash_counts_only_if_it_stands_alone():
    commit = "abc1234def" * 4
    assert all(gives_hash(text, commit) for text in (commit, '{"sha":"ABC1234"}', "v1.2-3-gabc1234d"))
    assert not any(gives_hash(text, commit) for text in ("abc123", "0abc1234", "abc1234f", "abc1234x", f"{commit}0"))


def test_a_served_app_must_start_and_give_the_hash(shop):
    shop.commit({"app.py": APP})
    results = shop.run_apart(
        url("/", header="X-Commit", serve=SERVE), url("/", serve=SERVE), url("/", serve="cat gone")
    )
    assert outcomes(results) == ["passed", "failed", "failed"]
    assert results[1].summary.startswith("The body does not give")
    assert results[2].summary.startswith("The app did not start") and "gone" in results[2].output


def test_the_live_site_must_give_this_commit(shop, live, tmp_path):
    shop.commit({"price": "12"})
    (tmp_path / "live/new").write_text(shop.head)
    (tmp_path / "live/old").write_text(shop.base)
    assert outcomes(shop.run_apart(url("/new"), url(f"{live}/old"), live_url=live)) == ["passed", "failed"]


def test_a_site_that_is_down_unlisted_or_unnamed_is_inconclusive(shop, live, tmp_path):
    (tmp_path / "live/new").write_text(shop.head)
    down, unlisted = shop.run_apart(url("/new"), url(f"{live}/new"), live_url=f"http://127.0.0.1:{free_port()}")
    [unnamed] = shop.run(url("/new"))
    assert outcomes([down, unlisted, unnamed]) == ["inconclusive"] * 3
    assert "could not be reached" in down.summary
    assert "not among the hosts" in unlisted.summary
    assert "no live URL" in unnamed.summary


def test_a_journey_passes_through_a_served_app(shop):
    find_program("chromium", "apt-get install chromium")
    shop.commit({"app.py": APP, "cart.html": PAGE})
    add = [("fill", "#part", "chain"), ("press", "#part", "Enter"), ("expect", "#cart", "Added chain")]
    [result] = shop.run(
        journey(("goto", "/cart.html"), *add, ("click", "text=Pay"), ("expect", "", "Paid"), serve=SERVE)
    )
    assert (result.outcome, result.summary) == ("passed", "Every step passed.")
    assert [shot[:4] for shot in result.screenshots] == [b"\x89PNG"]


def test_a_journey_on_the_live_site_fails_at_text_that_is_hidden(shop, live, tmp_path, monkeypatch):
    find_program("chromium", "apt-get install chromium")
    monkeypatch.setattr(visits, "STEP_SECONDS", 0.3)
    (tmp_path / "live/index.html").write_text(PAGE)
    [result] = shop.run(journey(("expect", "", "Sold out")), live_url=live)
    assert result.outcome == "failed"
    assert result.summary.startswith('Step 1 (expect "Sold out") failed')
    assert [shot[:4] for shot in result.screenshots] == [b"\x89PNG"]


def test_a_journey_says_what_to_install(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setattr(browser, "PROGRAMS", ())
    [no_browser] = shop.run(check := journey(("goto", "/"), serve=SERVE))
    (download := tmp_path / "chromium-1200/chrome-linux64/chrome").parent.mkdir(parents=True)
    download.touch()
    assert browser.find_browser().program == download
    monkeypatch.setitem(sys.modules, "playwright", None)
    [no_playwright] = shop.run(check)
    assert outcomes([no_browser, no_playwright]) == ["inconclusive"] * 2
    assert "playwright install chromium" in no_browser.summary
    assert "[browser]" in no_playwright.summary


def test_checks_run_where_there_is_no_sandbox(shop, monkeypatch):
    for module in (workdir, visits, own_git):
        monkeypatch.setattr(module, "sandbox_problem", lambda: "There is none.")
    shop.commit({"app.py": APP})
    unconfined = command(f'test -e {shop.repo} -a -z "$(ls -A ~)"')
    assert outcomes(shop.run_apart(unconfined, url("/", header="X-Commit", serve=SERVE))) == ["passed", "passed"]
