"""The row for cargo."""

import json
import os
import re
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from adeproj.environments.detection import hosts
from adeproj.environments.detection.asking import first_host_wanted
from adeproj.environments.detection.commands import joined
from adeproj.environments.detection.part import Part
from adeproj.environments.detection.source import Source, table
from adeproj.environments.detection.workflows import Job

DEFAULT = "crates-io"
_ANY_CRATE = '[package]\nname = "a"\nversion = "1.0.0"\n[lib]\npath = "a.rs"\n[dependencies]\nlibc = "*"\n[workspace]\n'
_MOST_REPLACEMENTS = 5


def cargo(source: Source, jobs: list[Job]) -> Part:
    manifest, lock = source.toml("Cargo.toml"), source.toml("Cargo.lock")
    part = Part(
        setup="cargo fetch --locked" if lock else "cargo fetch",
        test="cargo test --workspace" if "workspace" in manifest else "cargo test",
        programs=["cargo"],
    )
    account = _account_settings()
    in_project = source.toml(".cargo/config.toml") or source.toml(".cargo/config")
    registries = _registries(account) | _registries(in_project)
    for name, index in _registries(account).items():
        part.pass_on(f"CARGO_REGISTRIES_{name.upper().replace('-', '_')}_INDEX", index)
    default = _default_index(table(account, "source") | table(in_project, "source"), registries)
    if default and not table(in_project, "source", DEFAULT) and table(account, "source", DEFAULT):
        part.setup = joined(_writing_of_replacement(hosts.without_login(default)), part.setup)
    locked = [each for each in map(table, lock.get("package", [])) if "source" in each]
    sample = next((each for each in locked if "checksum" in each), {})
    others = [each["source"] for each in locked if not str(each["source"]).startswith("registry+")]
    for index in dict.fromkeys([*filter(None, [default]), *registries.values(), *others]):
        part.hosts += _hosts_of_index(
            index, sample, anywhere=source.is_vouched_for or (not in_project and index not in others)
        )
    part.hosts += hosts.hosts_of(re.findall(r'\bgit\s*=\s*"([^"]+)"', source.text("Cargo.toml")))
    return part


def _account_settings() -> dict[str, Any]:
    with suppress(OSError, ValueError):
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        return tomllib.loads((home / "config.toml").read_text(encoding="utf-8-sig"))
    return {}


def _registries(settings: dict[str, Any]) -> dict[str, str]:
    return {name: str(each["index"]) for name, each in table(settings, "registries").items() if "index" in table(each)}


def _default_index(sources: dict[str, Any], registries: dict[str, str]) -> str:
    """Return the index from which a plain dependency comes, or nothing if those are vendored."""
    name = DEFAULT
    for _ in range(_MOST_REPLACEMENTS):
        name = str(table(sources, name).get("replace-with", name))
    if name != DEFAULT:
        return str(table(sources, name).get("registry", registries.get(name, "")))
    place = first_host_wanted(["cargo", "fetch"], {"Cargo.toml": _ANY_CRATE, "a.rs": ""})
    return place and f"sparse+https://{place}/"


def _writing_of_replacement(index: str) -> str:
    """No variable can replace a source. The test keeps a person who runs this from losing a file of their own."""
    lines = [f'source.{DEFAULT}.replace-with = "mirror"', f"source.mirror.registry = {json.dumps(index)}"]
    writing = shlex.join(["printf", r"%s\n", *lines])
    return f"mkdir -p ~/.cargo && (test -e ~/.cargo/config.toml || {writing} > ~/.cargo/config.toml)"


def _hosts_of_index(index: str, crate: dict[str, Any], *, anywhere: bool) -> list[str]:
    address = re.sub(r"^\w+\+", "", index)
    if not index.startswith("sparse+"):
        return hosts.hosts_of([address])
    way, settings = hosts.visit(f"{address.rstrip('/')}/config.json", anywhere=anywhere)
    if found := re.search(r'"dl"\s*:\s*"([^"]+)"', settings):
        template = found[1] if "{" in found[1] else found[1] + "/{crate}/{version}/download"
        download = template.replace("{crate}", crate.get("name", "")).replace("{version}", crate.get("version", ""))
        way += hosts.visit(download, anywhere=anywhere, read=False)[0]
    return hosts.hosts_of(way)
