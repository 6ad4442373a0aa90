import time
from contextlib import suppress

import psutil


def until(probe, what, seconds=45):
    """The probe's first true value."""
    deadline, pause = time.monotonic() + seconds, 0.05
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(pause)
        pause = min(pause * 1.15, 0.5)  # a probe is a request, which takes time from the work that is waited for
    return value


def all_gone(processes):
    """One that nobody has reaped yet is gone too."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
