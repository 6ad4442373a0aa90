import time
from contextlib import suppress

import psutil


def until(probe, what, seconds=45):
    """The probe's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return value


def all_gone(processes):
    """One that nobody has reaped yet is gone too."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
