"""On `api`, what a command leaves running serves later calls, and ends with the chat's runtime."""

import re
import sys

import psutil
import pytest

from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.product import CLAUDE, free_port
from tests.support.waiting import until

SERVE = "{python} -u -m http.server {port} --bind 127.0.0.1"
FETCH = """for try in $(seq 200); do
  {python} -c 'import urllib.request as u; print(u.urlopen("http://127.0.0.1:{port}/README.md").read())' 2>&- && break
  sleep 0.1
done"""


class Site:
    """A dev server in a chat."""

    def __init__(self, product, model):
        self.chat = product.new_project().new_chat(permissionMode="full-auto")
        self.model = model
        self.port = free_port()

    def run(self, *commands, **options):
        """Each is a call of its own, in one turn."""
        calls = (shell(each.format(python=sys.executable, port=self.port), **options) for each in commands)
        self.model.on("Work", *(Reply(calls=[call]) for call in calls))
        return [event["result"] for event in self.chat.events("tool_result", self.chat.say("Work."))]

    def start(self, form="{} &"):
        started, page = self.run(form.replace("{}", SERVE), FETCH)
        assert "bicycle parts" in page
        (self.process,) = (each for each in self.chat.product.descendants() if str(self.port) in each.cmdline()[-3:])
        return started

    def await_end(self):
        assert not psutil.wait_procs([self.process], timeout=60)[1]


@pytest.fixture
def site(embedded, model):
    site = Site(embedded, model)
    yield site
    site.run("kill -9 $PPID")


@pytest.mark.parametrize("form", ["{} &", "setsid nohup {} >/dev/null 2>&1 &"])
def test_a_server_answers_later_calls_and_later_turns(site, form):
    assert "Stopped" not in site.start(form)
    assert "bicycle parts" in site.run(FETCH)[0]


def test_its_output_goes_to_a_log_that_any_tool_can_read(site, model):
    log = re.search(r"goes to (\S+)\.\]", site.start())[1]
    assert "GET /README.md" in site.run(f"cat {log}")[0]
    model.on("Read", Reply(calls=[("read", {"path": log})]))
    assert "GET /README.md" in site.chat.events("tool_result", site.chat.say("Read it."))[0]["result"]


def test_a_command_that_runs_out_of_time_ends_alone(site):
    site.start()
    assert site.run("echo begun; sleep 600", seconds=1) == ["begun\n\n[Stopped after 1 s.]"]
    assert "bicycle parts" in site.run(FETCH)[0]


def test_a_flood_of_background_output_holds_up_no_call(site):
    assert site.run("yes & echo $! > pid", "echo here", "kill $(cat pid)")[1] == "here\n"


def test_a_shell_that_is_killed_says_so_and_is_replaced(site):
    site.start()
    killed, after = site.run("kill -9 $PPID", "echo again")
    assert ("The shell ended" in killed, after) == (True, "again\n")
    site.await_end()


def test_another_chat_does_not_reach_it(site, sandbox_works, embedded, model):
    site.start()
    other = Site(embedded, model)
    assert "refused" in other.run(f"exec 3<>/dev/tcp/127.0.0.1/{site.port}")[0]


def test_it_ends_when_a_turn_is_stopped(site, model):
    site.start()
    turn, _ = site.chat.begin(model)
    site.chat.call("chat.interrupt")
    assert site.chat.ending(turn) == "interrupted"
    site.await_end()


def test_it_ends_when_the_chat_changes_its_runtime(embedded, model):
    site = Site(embedded, model)
    site.start()
    site.chat.call("chat.updateSession", CLAUDE)
    site.await_end()


@pytest.mark.parametrize("env", [{}, {"ADE_SANDBOX": "off"}], ids=["usual", "unconfined"])
def test_it_ends_when_the_server_dies(new_product, model, env):
    product = new_product(**env).start()
    product.call("walls.setShellConsent", {"given": True})
    site = Site(product, model)
    site.start("setsid {} &")
    site.chat.product.kill()
    site.await_end()


def test_nothing_stays_open_once_the_background_is_empty(new_product, model):
    site = Site(new_product().start(), model)
    site.start("{} & echo $! > pid")
    site.run("kill $(cat pid)", "while kill -0 $(cat pid) && ! grep -q zombie /proc/$(cat pid)/status; do :; done")
    until(lambda: not site.chat.product.descendants(), "the shell is closed")
