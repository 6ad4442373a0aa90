"""What the cache keeps for a build, and how a setup starts from it."""

import json
import signal
import subprocess
import sys
from pathlib import Path

from adeproj.environments import build_backends, restore

ARCHIVE = Path(".cache/uv/archive-v0")


def unpack(home, name, *requirements):
    record = home / ARCHIVE / name / f"{name}-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("".join(f"Requires-Dist: {each}\n" for each in requirements))


def run_restored(folder, command, installed):
    plan = {"installed": installed, "downloads": [], "naming_origin": [], "origin": "/elsewhere"}
    (checkout := folder / "checkout").mkdir()
    words = [sys.executable, "-I", "-S", restore.__file__, folder / "snapshot", "/bin/sh", "-c", command]
    return subprocess.run(words, cwd=checkout, input=json.dumps(plan), text=True, capture_output=True)


def test_only_what_builds_the_project_is_compiled(tmp_path):
    unpack(tmp_path, "setuptools")
    unpack(tmp_path, "setuptools_scm", "packaging>=20", "setuptools", 'rich; extra == "rich"')
    unpack(tmp_path, "packaging", "setuptools-scm")
    unpack(tmp_path, "rich")
    unpack(tmp_path, "torch")
    assert build_backends.unpacked_for(tmp_path, tmp_path) == [ARCHIVE / "setuptools"]

    (tmp_path / "pyproject.toml").write_text('[build-system]\nrequires = ["Setuptools-SCM[toml]>=8"]\n')
    found = build_backends.unpacked_for(tmp_path, tmp_path)
    assert [folder.name for folder in found] == ["packaging", "setuptools", "setuptools_scm"]


def test_the_setup_finds_the_copy_and_has_a_shells_usual_signals(tmp_path):
    (cached := tmp_path / "snapshot/checkout/node_modules").mkdir(parents=True)
    (cached / "bell").write_text("ding")
    done = run_restored(tmp_path, "cat node_modules/bell; kill -PIPE $$", ["node_modules"])
    assert (done.stdout, done.returncode) == ("ding", -signal.SIGPIPE)


def test_the_setup_does_not_start_after_a_failed_copy(tmp_path):
    done = run_restored(tmp_path, "echo started", ["node_modules"])
    assert (done.stdout, done.returncode) == ("", 1)
    assert done.stderr.startswith(f"{restore.FAILURE}cp: ")
