"""Copies a snapshot of the cache into the home and the working folder, and then becomes the setup command.

It runs in the sandbox, where a link that an agent left leads nowhere. Its arguments are the snapshot's folder and the
command, and its input is a `cache.Contents`. What is there already stays.
"""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FAILURE = "The cached downloads can't be copied: "
"""How the output begins if the command was never started."""


def main(snapshot: str, *command: str) -> None:
    try:
        _restore(Path(snapshot))
    except OSError as error:
        sys.exit(f"{FAILURE}{error}")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, which the command would inherit
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], command)


def _restore(snapshot: Path) -> None:
    plan, checkout = json.load(sys.stdin), Path.cwd()
    installed = [name for name in plan["installed"] if not os.path.lexists(name)]
    downloads = [name for name in plan["downloads"] if not os.path.lexists(Path.home() / name)]
    copies = [
        *((snapshot / "checkout" / name, checkout / name) for name in installed),
        *((snapshot / "home" / name, Path.home() / name) for name in downloads),
    ]
    with ThreadPoolExecutor() as threads:
        list(threads.map(_copy, copies))
    for name in map(Path, plan["naming_origin"]):
        if any(map(name.is_relative_to, installed)):
            name.write_bytes(name.read_bytes().replace(os.fsencode(plan["origin"]), os.fsencode(checkout)))


def _copy(places: tuple[Path, Path]) -> None:
    """Under another name first, so that a copy that was cut off is never taken for a whole one."""
    source, target = places
    partial = target.with_name(f"{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(partial):
        _run("rm", "-rf", partial)
    _run("cp", "-a", source, partial)
    partial.rename(target)


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise OSError(done.stderr.decode(errors="replace"))


if __name__ == "__main__":
    main(*sys.argv[1:])
