import sys

import pytest

from adeproj.core.errors import Refusal
from adeproj.sandbox import quota
from adeproj.sandbox.launcher import Launcher


@pytest.fixture(params=["sandbox", "unconfined"])
def launcher(request, machine):
    sandbox = machine.sandbox()
    return sandbox if request.param == "sandbox" else Launcher(machine.state)


def test_an_agents_processes_are_the_first_that_the_kernel_ends(machine, launcher):
    score, threads = machine.run("cat /proc/self/oom_score_adj; bash -c 'ulimit -Hu'", launcher).split()
    assert score == "1000"
    assert threads.isdigit()


def test_over_the_limit_on_memory_the_largest_process_is_ended(machine, launcher, monkeypatch):
    monkeypatch.setenv("ADE_AGENT_MEMORY_MB", "100")
    hog = "import time; held = b'x' * 150 * 2**20; time.sleep(50)"
    said = machine.run(f'{sys.executable} -S -c "{hog}"; echo "status $?"', launcher)
    assert "used over 100 MB" in said
    assert "status 137" in said


def test_over_the_limit_on_processes_all_are_ended(machine, launcher, monkeypatch):
    monkeypatch.setenv("ADE_AGENT_PROCESSES", "20")
    said = machine.run("for _ in $(seq 30); do sleep 50 & done; wait; echo finished", launcher)
    assert said == "Stopped, because it had more than 20 processes. ADE_AGENT_PROCESSES sets that limit."


def test_a_limit_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("ADE_AGENT_MEMORY_MB", "4G")
    with pytest.raises(Refusal, match="ADE_AGENT_MEMORY_MB must be a whole number"):
        quota.current()
