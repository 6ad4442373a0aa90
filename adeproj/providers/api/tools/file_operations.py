"""The file tools' own process, started by the launcher. It reads one request as JSON, and prints the result."""

import json
import sys
from itertools import islice
from pathlib import Path


def read(path: Path, offset: int, limit: int) -> str:
    if path.is_dir():
        entries = sorted(f"{entry.name}{'/' if entry.is_dir() else ''}\n" for entry in path.iterdir())
        lines = entries[offset - 1 : offset + limit]
    else:
        with path.open(encoding="utf-8", errors="replace") as file:
            lines = list(islice(file, offset - 1, offset + limit))
    more = f"[There is more. Read on with offset {offset + limit}.]" if len(lines) > limit else ""
    return "".join(lines[:limit]) + more


def write(path: Path, content: str) -> str:
    data = content.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return f"Wrote {len(data)} bytes."


def edit(path: Path, old: str, new: str, every: bool) -> str:
    """On bytes, so that the rest of the file stays as it is, whatever its encoding and line ends."""
    data, before, after = path.read_bytes(), old.encode(), new.encode()
    if b"\r\n" in data and b"\r" not in before and (b"\n" not in before or before not in data):
        before, after = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (before, after))
    count = data.count(before)
    if count == 0:
        raise ValueError("The file does not hold `old`. Read it again.")
    if count > 1 and not every:
        raise ValueError(f"The file holds `old` {count} times. Give more of its surroundings, or set `every`.")
    path.write_bytes(data.replace(before, after))
    return f"Made {count} replacement{'' if count == 1 else 's'}."


def main() -> int:
    request = json.load(sys.stdin)
    try:
        text, status = globals()[sys.argv[1]](Path(request.pop("path")), **request), 0
    except (OSError, ValueError) as error:
        text, status = str(error), 1
    sys.stdout.buffer.write(text.encode(errors="replace"))
    return status


if __name__ == "__main__":
    sys.exit(main())
