import time
from contextlib import suppress

import psutil

LONGEST_PAUSE = 0.5
REST_PER_SECOND = 4


def until(probe, what, seconds=45):
    """The probe's first true value."""
    deadline, pause = time.monotonic() + seconds, 0.05
    while True:
        began = time.monotonic()
        if value := probe():
            return value
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        # A probe is a request, which takes time from the work that is waited for. So a costly one is made less often.
        time.sleep(min(max(pause, REST_PER_SECOND * (time.monotonic() - began)), LONGEST_PAUSE))
        pause = min(pause * 1.15, LONGEST_PAUSE)


def all_gone(processes):
    """One that nobody has reaped yet is gone too."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
