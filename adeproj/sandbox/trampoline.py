"""Runs in the child, between the launcher and the agent program. It may import the standard library only."""

import ctypes
import json
import os
import signal
import sys
from fnmatch import fnmatchcase

PLAN_VARIABLE = "ADE_LAUNCH_PLAN"
PR_SET_PDEATHSIG = 1


def main() -> None:
    plan = json.loads(os.environ[PLAN_VARIABLE])
    env = {name: value for name, value in os.environ.items() if any(fnmatchcase(name, keep) for keep in plan["keep"])}
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that
    os.execve(plan["program"], [plan["program"], *sys.argv[1:]], env)


if __name__ == "__main__":
    main()
