import os
import subprocess

from adeproj.core.system.files import write_atomically


def test_a_new_script_runs_though_a_child_inherited_it_while_it_was_written(tmp_path, monkeypatch):
    children = []

    def start_child(descriptor):
        children.append(subprocess.Popen(["sleep", "0.3"], pass_fds=[descriptor]))

    monkeypatch.setattr(os, "fsync", start_child)
    write_atomically(script := tmp_path / "script", "#!/bin/sh\necho ran\n", mode=0o700)
    assert subprocess.check_output([script]) == b"ran\n"
    children[0].wait()
