"""Finding what a journey needs on this machine."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from adeproj.core.errors import Refusal
from adeproj.sandbox.probe import system_program

PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_DOWNLOADED = ("chrome-headless-shell", "headless_shell", "chrome")


@dataclass(frozen=True)
class Browser:
    program: Path
    folder: Path
    """Holds the rest of its installation."""


def find_browser() -> Browser:
    """Playwright's download comes first: it is the way out where the system's is a snap, which no sandbox can start."""
    if not find_spec("playwright"):
        raise Refusal("Playwright is not installed. Install adeproj with its extra: `uv tool install '.[browser]'`.")
    downloads = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or platformdirs.user_cache_path("ms-playwright"))
    downloaded = (file for name in _DOWNLOADED for file in sorted(downloads.glob(f"chromium*/*/{name}"), reverse=True))
    if not (program := next(downloaded, None) or next(filter(None, map(system_program, PROGRAMS)), None)):
        raise Refusal("No browser is installed. Run `apt-get install chromium` or `playwright install chromium`.")
    return Browser(Path(program), Path(program).resolve().parent)
