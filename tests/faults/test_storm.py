"""A short `make faults`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "kills"), [("embedded", 3), ("team", 6)])
def test_a_short_storm_loses_nothing(mode, kills, sandbox_works):
    command = [
        *(OWN_MOUNTS if mode == "embedded" else []),
        sys.executable,
        "-m",
        "tests.faults.storm",
        mode,
        str(kills),
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stdout + done.stderr[-5000:]
    assert json.loads(done.stdout)[mode]["acknowledged messages"] > 3


@pytest.mark.slow
@pytest.mark.timeout(1000)
@pytest.mark.parametrize("mode", ["embedded", "team"])
def test_clashing_lanes_land_once_each_and_keep_main_green_under_kills(mode, sandbox_works):
    command = [sys.executable, "-m", "tests.faults.landings", mode, "8"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr[-5000:]
    summary = json.loads(done.stdout)[mode]
    assert summary["landed"] == 8
    assert summary["conflicts"] + summary["failed merges"] > 0
