"""How much memory and how many processes one agent program may have, with all that it starts."""

import os

import psutil

from adeproj.core.errors import Refusal

USUAL_PROCESSES = 1024
THREADS_PER_PROCESS = 8
"""The kernel's own limit counts threads. It stops a fork bomb sooner than the supervisor would see it."""


def current() -> dict[str, int]:
    """Return the limits as the supervisor reads them."""
    half_of_memory = psutil.virtual_memory().total // 2**21
    processes = _number_in("ADE_AGENT_PROCESSES", USUAL_PROCESSES)
    return {
        "megabytes": _number_in("ADE_AGENT_MEMORY_MB", half_of_memory),
        "processes": processes,
        "threads": processes * THREADS_PER_PROCESS,
    }


def _number_in(variable: str, default: int) -> int:
    given = os.environ.get(variable, "").strip() or str(default)
    if not (given.isascii() and given.isdigit() and int(given) > 0):
        raise Refusal(f"{variable} must be a whole number above 0, and not {given!r}.")
    return int(given)
