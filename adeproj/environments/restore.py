"""Copies a snapshot of the cache into the home and the working folder.

It runs in the sandbox, where a link that an agent left leads nowhere. Its argument is the snapshot's folder, and its
input is a `cache.Contents`. What is there already stays.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(snapshot: Path) -> None:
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
    subprocess.run(["rm", "-rf", partial], check=True)
    subprocess.run(["cp", "-a", source, partial], check=True)
    partial.rename(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
