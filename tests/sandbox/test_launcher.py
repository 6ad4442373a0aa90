import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from adeproj.sandbox.launcher import Launcher

SHELL = Path(shutil.which("sh"))


def test_a_program_gets_its_arguments_and_only_the_allowed_environment(tmp_path):
    (state := tmp_path / "a folder's name").mkdir()
    launch = asyncio.run(Launcher(state, ("CHOSEN",)).prepare(SHELL, env={"GIVEN": "1"}, inherit=["SDK_*"]))
    server_env = {"PATH": os.defpath, "CHOSEN": "1", "SDK_VERSION": "1", "DATABASE_URL": "secret"}
    command = [launch.executable, "-c", 'echo "$1"; env', "sh", "two $words"]
    argument, *env = subprocess.check_output(command, env=server_env | launch.env, text=True).splitlines()
    assert argument == "two $words"
    assert {"CHOSEN=1", "SDK_VERSION=1", "GIVEN=1"} <= set(env)
    assert not [line for line in env if line.startswith(("DATABASE_URL", "ADE_"))]


if sys.platform == "linux":

    def test_a_program_ends_when_the_server_is_killed(tmp_path):
        launch = asyncio.run(Launcher(tmp_path).prepare(SHELL, env={}))
        start = f"import subprocess; subprocess.run([{str(launch.executable)!r}, '-c', 'echo up; exec sleep 60'])"
        server = subprocess.Popen([sys.executable, "-c", start], env=os.environ | launch.env, stdout=subprocess.PIPE)
        assert server.stdout.readline() == b"up\n"
        server.kill()
        assert server.communicate(timeout=30) == (b"", None)  # the pipe closes only when the program is gone too
