"""Noticing that an installer has put the published package in the place of the checkout's own code."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from adeproj.environments.detection.source import table
from adeproj.sandbox import agent_files

LARGEST_MANIFEST = 2**20
_PLACES = ("*", ".tox/*", ".nox/*")


def published_copy_in(checkout: Path) -> str:
    """Return the name and version of such a package, or nothing. Tests would pass on it whatever the commit broke."""
    name = _name_of(checkout)
    found = (each for place in _PLACES for each in checkout.glob(f"{place}/lib/python*/site-packages/*.dist-info"))
    for record in found if name else ():
        package, _, version = record.name.removesuffix(".dist-info").partition("-")
        # An installer writes this file for whatever it did not take from an index (PEP 610).
        if canonicalize_name(package) == name and not (record / "direct_url.json").exists():
            return f"{name} {version}"
    return ""


def _name_of(checkout: Path) -> str:
    def text_of(name: str) -> str:
        return (agent_files.read(checkout, name, LARGEST_MANIFEST) or b"").decode("utf-8-sig", errors="replace")

    with suppress(ValueError):
        manifest = tomllib.loads(text_of("pyproject.toml"))
        if name := table(manifest, "project").get("name") or table(manifest, "tool", "poetry").get("name"):
            return canonicalize_name(str(name))
    found = re.search(r"""^\s*name\s*=\s*["']?([\w.-]+)""", text_of("setup.cfg") + text_of("setup.py"), re.MULTILINE)
    return canonicalize_name(found[1]) if found else ""
