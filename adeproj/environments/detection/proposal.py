"""Putting a repository's parts together into one proposal."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from pydantic import Field

from adeproj.core.errors import InvalidArgument
from adeproj.core.text import shorten
from adeproj.core.wire import Wire
from adeproj.environments.detection.commands import joined
from adeproj.environments.detection.managers import MANAGERS, OTHER_TEST_COMMANDS
from adeproj.environments.detection.part import Part
from adeproj.environments.detection.source import Source, Unreadable
from adeproj.environments.detection.workflows import Job, test_jobs
from adeproj.environments.schema import Settings

DEEPEST = 2
MOST_FOLDERS = 12
NOT_THE_PRODUCT = re.compile(
    r"\.|_|(docs?|(web)?site|examples?|samples?|demos?|bench\w*|fixtures?|test\w*|e2e|fuzz|vendor|third.party"
    r"|node_modules|scripts?|tools?|templates?|playgrounds?)$"
)


class Detected(Wire):
    settings: Settings = Field(default_factory=Settings)
    managers: list[str] = Field(default_factory=list)
    installed: list[str] = Field(default_factory=list)
    """The folders that this setup command fills, and that a later run of it may start from."""
    programs: list[str] = Field(default_factory=list)
    """Those that the server must have."""
    notes: list[str] = Field(default_factory=list)
    """What a person should know before saying yes."""


def detect(root: Path, commit: str, *, is_vouched_for: bool = False) -> Detected:
    """Return what this commit needs. It asks package managers and their indexes, so it may take seconds."""
    source, found = Source.of(root, commit, is_vouched_for=is_vouched_for), Detected()
    jobs = test_jobs(source) if any(map(_is_manifest, source.sizes)) else []
    parts = list(_parts(source, jobs, found))
    parts = [each for each in parts if each[2].test] or parts[:1]  # beside those with tests, the rest is tooling
    job = next((job for job in jobs if job.services), jobs[0] if jobs else Job())
    variables = {name: value for _, _, part in parts for name, value in part.variables.items()}
    test = joined(*(_in_folder(folder, part.test) for folder, _, part in parts))
    settings = {
        "setupCommand": joined(
            *(_in_folder(folder, part.setup) for folder, _, part in parts),
            *(job.database_steps() if job.services else ()),
        ),
        "testCommand": _without_proxy(source, test) or _other_test_command(source),
        "hosts": sorted({host for _, _, part in parts for host in part.hosts}),
        "variables": _service_variables(job) | job.variables | variables,
        "services": job.services,
    }
    try:
        found.settings = Settings.parse(settings)
    except InvalidArgument as error:
        found.notes.append(f"What the repository asks for does not fit the settings. {error}")
    found.managers = [f"{name} in {folder}" if folder else name for folder, name, _ in parts]
    found.installed = [str(PurePosixPath(folder, part.installed)) for folder, _, part in parts if part.installed]
    found.programs = sorted({name for _, _, part in parts for name in part.programs})
    found.notes += [
        *(note for _, _, part in parts for note in part.notes),
        *(f"CI also runs {image}. If the tests need it, add it as a service." for image in job.other_services),
    ]
    return found


def _is_manifest(path: str) -> bool:
    return any(PurePosixPath(path).match(pattern) for manager in MANAGERS for pattern in manager.files)


def _parts(source: Source, jobs: list[Job], found: Detected) -> Iterator[tuple[str, str, Part]]:
    """Give each folder's parts, from the top down. One with tests speaks for its language in the folders below."""
    covered: set[tuple[str, PurePosixPath]] = set()
    folders = _folders(source)
    for folder in folders[:MOST_FOLDERS]:
        here, taken = source.within(folder), set[str]()
        above = PurePosixPath(folder).parents
        for manager in MANAGERS:
            if manager.language in taken or any((manager.language, each) in covered for each in above):
                continue
            try:
                if not manager.applies(here):
                    continue
                taken.add(manager.language)
                part = manager.plan(here, jobs)
            except Unreadable as error:
                taken.add(manager.language)
                found.notes.append(str(error))
                continue
            if part and part.test:
                covered.add((manager.language, PurePosixPath(folder)))
            if part:
                yield folder, manager.name, part
    if left := [
        each for each in folders[MOST_FOLDERS:] if all(top not in PurePosixPath(each).parents for _, top in covered)
    ]:
        found.notes.append(f"These folders were not read, so their tests are left out: {shorten(', '.join(left), 300)}")


def _folders(source: Source) -> list[str]:
    near = (PurePosixPath(path) for path in source.sizes if path.count("/") <= DEEPEST and _is_manifest(path))
    folders = {path.parent.parts for path in near if not any(map(NOT_THE_PRODUCT.match, path.parent.parts))}
    return ["/".join(parts) for parts in sorted(folders | {()}, key=lambda parts: (len(parts), parts))]


def _in_folder(folder: str, command: str) -> str:
    return f"(cd {shlex.quote(folder)} && {command})" if folder and command else command


def _other_test_command(source: Source) -> str:
    if re.search(r"^test:", source.text("Makefile"), re.MULTILINE):
        return "make test"
    return next((command for manifest, command in OTHER_TEST_COMMANDS.items() if source.has(manifest)), "")


def _without_proxy(source: Source, test: str) -> str:
    """Tests of an HTTP client that set the proxy's variables themselves would trip over the sandbox's."""
    if test and source.mentions("http_proxy", "test*", "*/test*"):
        return f"(unset {{HTTP,HTTPS,NO}}_PROXY {{http,https,no}}_proxy; {test})"
    return test


def _service_variables(job: Job) -> dict[str, str]:
    """With no host, PostgreSQL's clients look for a Unix socket, which a service does not have."""
    return {"PGHOST": "localhost"} if any(service.name == "postgres" for service in job.services) else {}
