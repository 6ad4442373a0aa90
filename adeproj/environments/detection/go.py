"""The row for go."""

import re

from adeproj.environments.detection import hosts
from adeproj.environments.detection.asking import ask
from adeproj.environments.detection.part import Part
from adeproj.environments.detection.source import Source
from adeproj.environments.detection.workflows import Job

_SETTINGS = ("GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE")
_REQUIRED = re.compile(r"^(?:require)?\s+([\w.~/-]+) (v\S+)", re.MULTILINE)


def go(source: Source, jobs: list[Job]) -> Part:
    if source.has("vendor/modules.txt"):
        return Part(setup="", test="go test ./...", programs=["go"])
    part = Part(setup="go mod download", test="go test ./...", programs=["go"])
    own, usual = _settings(plainly=False), _settings(plainly=True)
    for name, value in own.items():
        if value != usual.get(name):
            part.pass_on(name, value)
    modules = _REQUIRED.findall(source.text("go.mod"))
    for proxy in hosts.addresses_in(re.sub(r"[|,](?=https?://|direct$|off$)", " ", own.get("GOPROXY", ""))):
        part.hosts += hosts.hosts_of(
            hosts.visit(_archive(proxy, *modules[0]), anywhere=True, read=False)[0] if modules else [proxy]
        )
    if (checksums := own.get("GOSUMDB", "off")) != "off":  # its name, then perhaps a key and an address
        part.hosts += hosts.hosts_of(hosts.addresses_in(checksums) or [f"https://{checksums.partition('+')[0]}"])
    private = (pattern.partition("/")[0] for pattern in own.get("GONOPROXY", "").split(",") if "." in pattern)
    part.hosts += hosts.hosts_of(f"https://{host}" for host in private)
    return part


def _settings(*, plainly: bool) -> dict[str, str]:
    return dict(zip(_SETTINGS, ask("go", "env", *_SETTINGS, plainly=plainly).split("\n"), strict=False))


def _archive(proxy: str, module: str, version: str) -> str:
    escaped = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", module)
    return f"{proxy.rstrip('/')}/{escaped}/@v/{version}.zip"
