"""The tests' side of `fork_server`."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.waiting import until

FORK_SERVER = Path(__file__).with_name("fork_server.py")


class Forks:
    def __init__(self, home):
        env = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(home)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._server = subprocess.Popen([sys.executable, "-I", FORK_SERVER], env=env, cwd=home, text=True, **pipes)
        self._asking = threading.Lock()

    def start(self, command, env, folder, log, error_log=None):
        return Fork(self, self.ask(command=command, env=env, folder=folder, log=log, error_log=error_log or log))

    def ask(self, **request):
        with self._asking:
            print(json.dumps(request, default=str), file=self._server.stdin, flush=True)
            return json.loads(self._server.stdout.readline())

    def close(self):
        self._server.communicate()


class Fork:
    """The leader of a process group, which is handled like a `Popen`."""

    def __init__(self, forks, pid):
        self._forks, self.pid, self.returncode = forks, pid, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._forks.ask(poll=self.pid)
        return self.returncode

    def wait(self, timeout=60):
        until(lambda: self.poll() is not None, "the process ends", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
