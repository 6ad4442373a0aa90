"""Noticing that an installer has put the published package in the place of the checkout's own code."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from adeproj.environments.detection.proposal import NOT_THE_PRODUCT
from adeproj.environments.detection.source import table
from adeproj.sandbox.filesystem import agent_files

LARGEST_MANIFEST = 2**20
_MANIFESTS = ("pyproject.toml", "setup.py")
_ENVIRONMENTS = ("*", ".tox/*", ".nox/*")


def published_copy_in(checkout: Path) -> str:
    """Return the name and version of such a package, or nothing. Tests would pass on it whatever the commit broke."""
    folders = {
        file.parent for depth in ("", "*/", "*/*/") for name in _MANIFESTS for file in checkout.glob(depth + name)
    }
    folders = {each for each in folders if each.resolve().is_relative_to(checkout.resolve())}  # a link may lead out
    folders = {each for each in folders if not any(map(NOT_THE_PRODUCT.match, each.relative_to(checkout).parts))}
    names = set(map(_name_of, folders))
    patterns = [f"{place}/lib/python*/site-packages/*.dist-info" for place in _ENVIRONMENTS]
    for record in (each for top in {checkout, *folders} for pattern in patterns for each in top.glob(pattern)):
        package, _, version = record.name.removesuffix(".dist-info").partition("-")
        # An installer writes this file for whatever it did not take from an index (PEP 610).
        if canonicalize_name(package) in names and not (record / "direct_url.json").exists():
            return f"{canonicalize_name(package)} {version}"
    return ""


def _name_of(folder: Path) -> str:
    def text_of(name: str) -> str:
        return (agent_files.read(folder, name, LARGEST_MANIFEST) or b"").decode("utf-8-sig", errors="replace")

    with suppress(ValueError):
        manifest = tomllib.loads(text_of("pyproject.toml"))
        if name := table(manifest, "project").get("name") or table(manifest, "tool", "poetry").get("name"):
            return canonicalize_name(str(name))
    found = re.search(r"""^\s*name\s*=\s*["']?([\w.-]+)""", text_of("setup.cfg") + text_of("setup.py"), re.MULTILINE)
    return canonicalize_name(found[1]) if found else ""
