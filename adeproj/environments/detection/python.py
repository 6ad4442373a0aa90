"""The rows for uv, poetry and pip."""

import os
import re
import shlex
import tempfile
from pathlib import PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from adeproj.environments.detection import hosts
from adeproj.environments.detection.asking import ask, first_host_wanted
from adeproj.environments.detection.commands import joined, values_of
from adeproj.environments.detection.part import Part
from adeproj.environments.detection.python_project import FOR_TESTS, PythonProject, wanted
from adeproj.environments.detection.source import Source, listed, table
from adeproj.environments.detection.workflows import Job
from adeproj.environments.programs import is_installed

_ANY_PACKAGE = "setuptools"
_FIRST_FILE = r'href="([^"#]+\.(?:whl|tar\.gz|zip))'
_ONLY_FOR_CI = re.compile(r"(?:tox|nox|pip|uv|poetry|hatch|pdm|codecov|coveralls|twine|build|virtualenv)(?:-.*)?")
_POETRY_PROJECT = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3"\npip = "*"\n'
_DEFAULT_INDEX = re.compile(r"--index-url <url>[^(]*\(default\s+(https?://[^)\s]+)")
_NEWEST_MINOR = 20


def uv(source: Source, jobs: list[Job]) -> Part:
    project, lock = PythonProject(source, jobs), source.text("uv.lock")
    asked = [*project.ci_arguments("uv", "sync"), *project.ci_arguments("uv", "run")]
    groups = wanted(project.groups, [*values_of(asked, "--group"), *project.tox.groups], or_development=False)
    has_tests = bool(groups) or "pytest" in str(table(project.manifest, "dependency-groups").get("dev"))
    extras = wanted(project.extras, [*values_of(asked, "--extra"), *project.tox.extras], or_development=not has_tests)
    options = [
        *(["--all-packages"] if table(project.manifest, "tool", "uv", "workspace") else []),
        *(["--all-groups"] if "--all-groups" in asked else [f"--group={name}" for name in groups]),
        *(["--all-extras"] if "--all-extras" in asked else [f"--extra={name}" for name in extras]),
    ]
    lacks_pytest = project.uses_pytest and 'name = "pytest"' not in lock
    part = Part(
        setup=joined(shlex.join(["uv", "sync", "--frozen", *options]), "uv pip install pytest" * lacks_pytest),
        test=project.test and f"uv run --no-sync {project.test}",
        variables=dict(project.tox.variables),
        programs=["uv"],
        installed=".venv",
    )
    part.hosts = hosts.hosts_of(re.findall(r'\b(?:registry|git|url) = "(https?://[^"]+)"', lock))
    _add_uv_indexes(part, project)
    pinned = source.text(".python-version").strip()
    # uv would run a pin that is a path, which may lead into the repository.
    if (
        re.fullmatch(r"(?:(?:cpython|pypy)[-@]?)?\d[\d.]{0,10}\w{0,5}", pinned)
        and is_installed("uv")
        and not _uv_finds(pinned)
    ):
        _use_another_python(part, pinned, _uv_finds(re.sub(r"[^\d.,<>=!~*]", "", str(project.versions)) or "3"))
    return part


def poetry(source: Source, jobs: list[Job]) -> Part:
    project = PythonProject(source, jobs)
    own, asked = table(project.manifest, "tool", "poetry"), project.ci_arguments("poetry", "install")
    optional = [name for name, group in table(own, "group").items() if table(group).get("optional")]
    groups = wanted(optional, " ".join(values_of(asked, "--with")).replace(",", " ").split())
    extras = wanted(project.extras, [*" ".join(values_of(asked, "-E", "--extras")).split(), *project.tox.extras])
    options = [
        *(["--no-root"] if "--no-root" in asked else []),
        *(f"--with={name}" for name in groups),
        *(["--all-extras"] if "--all-extras" in asked else [f"--extras={name}" for name in extras]),
    ]
    sources = [table(each) for each in listed(own.get("source"))]
    indexes = [each["url"] for each in sources if isinstance(each.get("url"), str)]
    primary = [each for each in sources if each.get("priority", "primary") in ("primary", "default")]
    default: list[str] = []
    if not primary or len(indexes) < len(sources):
        place = first_host_wanted(["poetry", "lock"], {"pyproject.toml": _POETRY_PROJECT})
        # Where poetry is missing, pip knows the same public index.
        default = [f"https://{place}/simple"] if place else _DEFAULT_INDEX.findall(_ask_pip(plainly=True)[0])
    locked = re.findall(r'^url = "(https?://[^"]+)"', source.text("poetry.lock"), re.MULTILINE)
    return Part(
        setup=shlex.join(["poetry", "install", "--no-interaction", *options]),
        test=project.test and f"poetry run {project.test}",
        hosts=[*_hosts_of_indexes(project, own=default, named=indexes), *hosts.hosts_of(locked)],
        variables={"POETRY_VIRTUALENVS_IN_PROJECT": "true", **project.tox.variables},
        programs=["poetry"],
        installed=".venv",
    )


def pip(source: Source, jobs: list[Job]) -> Part | None:
    project = PythonProject(source, jobs)
    if not (project.test or project.dependencies or source.has("requirements.txt")):
        return None
    wants, python = _pip_arguments(project), _python_for(project)
    has_groups = any(word.startswith("--group=") for word in wants)
    part = Part(
        setup=joined(
            f"(test -d .venv || {python or 'python3'} -m venv .venv)",
            ".venv/bin/pip install 'pip>=25.1'" * has_groups,
            # In one command, so that no dependency can put a published copy in the place of the project.
            shlex.join([".venv/bin/pip", "install", *wants]) if wants else "",
        ),
        test=project.test and f". .venv/bin/activate && {project.test}",
        variables=dict(project.tox.variables),
        programs=["python3"],
        installed=".venv",
    )
    if not python and is_installed("python3"):
        part.notes.append(f"The project needs Python {project.versions}, and the server's PATH has no such version.")
    if wants:
        _add_pip_indexes(part, project, [source.text(name) for name in values_of(wants, "-r")])
    return part


def is_python(source: Source) -> bool:
    """Whether it has a manifest or, at the repository's top, at least tests."""
    if any(map(source.has, ("pyproject.toml", "setup.py", "requirements.txt", "manage.py"))):
        return True
    return not source.folder and any(re.fullmatch(r"(tests?/)?test_\w+\.py", name) for name in source.sizes)


def uses_poetry(source: Source) -> bool:
    own = table(source.toml("pyproject.toml"), "tool", "poetry")
    return source.has("poetry.lock") or bool({"dependencies", "group", "dev-dependencies"} & own.keys())


def _pip_arguments(project: PythonProject) -> list[str]:
    source, tox = project.source, project.tox
    hatch = table(project.manifest, "tool", "hatch", "envs")
    hatch = table(hatch, "hatch-test") or table(hatch, "test") or table(hatch, "default")
    in_hatch = [*listed(hatch.get("dependencies")), *listed(hatch.get("extra-dependencies"))]
    in_ci, in_uv = project.ci_arguments("pip", "install"), project.ci_arguments("uv", "sync")
    options = [word for line in tox.deps if line.startswith("-") for word in re.sub(r"^-r", "-r ", line).split()]
    files = [name for name in values_of([*in_ci, *options], "-r", "--requirement") if source.has(name)]
    named_extras = [
        name for found in re.findall(r"\.\[(.*?)\]", " ".join([*in_ci, *tox.deps])) for name in found.split(",")
    ]
    asked_extras = [
        *map(str.strip, named_extras),
        *values_of(in_uv, "--extra"),
        *tox.extras,
        *listed(hatch.get("features")),
    ]
    bare = [word for word, before in zip(in_ci, ["", *in_ci], strict=False) if before not in ("-r", "-c", "--group")]
    packages = [each for each in (*tox.deps, *in_hatch, *bare) if _is_test_requirement(each, source)]
    is_told = bool(files or any("test" in each for each in packages))
    groups = wanted(project.groups, [*values_of([*in_ci, *in_uv], "--group"), *tox.groups], or_development=not is_told)
    extras = wanted(project.extras, asked_extras, or_development=not (is_told or groups))
    files += [] if files else _requirement_files(source, or_development=not (is_told or groups or extras))
    if source.has("requirements.txt") and (not project.is_package or not (is_told or files or groups or extras)):
        files.append("requirements.txt")
    if project.is_package:
        itself = ["-e", f".[{','.join(extras)}]" if extras else "."]
    else:
        optional = table(project.manifest, "project", "optional-dependencies")
        itself = [*project.dependencies, *(each for name in extras for each in listed(optional.get(name)))]
    return [
        *itself,
        *(word for name in dict.fromkeys(str(PurePosixPath(name)) for name in files) for word in ("-r", name)),
        *(f"--group={name}" for name in groups),
        *dict.fromkeys([*packages, *(["pytest"] if project.uses_pytest else [])]),
    ]


def _is_test_requirement(text: object, source: Source) -> bool:
    try:
        requirement = Requirement(str(text))
    except InvalidRequirement:
        return False
    is_path = source.has(requirement.name) or source.has_folder(requirement.name)
    return not (is_path or requirement.url or _ONLY_FOR_CI.fullmatch(requirement.name))


def _requirement_files(source: Source, *, or_development: bool) -> list[str]:
    names = [name for name in source.find("*requirements*.txt") if re.fullmatch(r"(requirements/|tests?/)?[^/]+", name)]
    return [name for name in names if FOR_TESTS.search(name)][:1] or wanted(names, [], or_development=or_development)


def _python_for(project: PythonProject) -> str:
    """Return the first Python on the PATH on which the project runs, or nothing."""
    newest_first = (f"python3.{minor}" for minor in range(_NEWEST_MINOR, 5, -1))
    for name in filter(is_installed, ("python3", *newest_first)):
        version = ask(name, "-c", "import platform; print(platform.python_version())")
        if version and project.versions.contains(version, prereleases=True):
            return name
    return ""


def _ask_pip(*, plainly: bool) -> tuple[str, str]:
    """Return the help of `pip install`, which names its index, and its settings."""
    with tempfile.TemporaryDirectory() as spare:
        program = ["python3", "-m", "pip"]
        if not (manual := ask(*program, "install", "--help", plainly=plainly)):
            ask("python3", "-m", "venv", spare)  # Debian's Python has pip only in a virtual environment
            program = [f"{spare}/bin/pip"]
            manual = ask(*program, "install", "--help", plainly=plainly)
        return manual, ask(*program, "config", "list", plainly=plainly)


def _add_pip_indexes(part: Part, project: PythonProject, files: list[str]) -> None:
    manual, configured = _ask_pip(plainly=False)
    settings = dict(re.findall(r"\.((?:extra-)?index-url|trusted-host)='(.*)'", configured))
    for name, value in settings.items():
        given = value.replace("\\n", " ").split()
        if kept := given if name == "trusted-host" else hosts.addresses_in(" ".join(given)):
            part.pass_on(f"PIP_{name.upper().replace('-', '_')}", " ".join(kept))
    lines = [line for text in files for line in text.splitlines() if not line.lstrip().startswith("#")]
    in_files = hosts.addresses_in("\n".join(line for line in lines if re.match(r"\s*(-i|--(extra-)?index-url)", line)))
    is_replaced = "PIP_INDEX_URL" in part.variables or any(re.match(r"\s*(-i|--index-url)", line) for line in lines)
    default = [] if is_replaced else _DEFAULT_INDEX.findall(manual)
    own = hosts.addresses_in(" ".join(part.variables.values()))
    direct = hosts.addresses_in("\n".join([*(line.partition(" #")[0] for line in lines), *project.dependencies]))
    part.hosts += [*_hosts_of_indexes(project, own=[*default, *own], named=in_files), *hosts.hosts_of(direct)]


def _add_uv_indexes(part: Part, project: PythonProject) -> None:
    """The lockfile leaves out what is needed to build the project, which comes from uv's index."""
    question = ("uv", "pip", "compile", "-", "--emit-index-url", "--no-header", "--offline")
    own = hosts.addresses_in(ask(*question))
    if own and own != hosts.addresses_in(ask(*question, plainly=True)):
        part.pass_on("UV_DEFAULT_INDEX", own[0])
        if own[1:]:
            part.pass_on("UV_INDEX", " ".join(own[1:]))
    tool = table(project.manifest, "tool", "uv") | project.source.toml("uv.toml")
    declared = [table(each) for each in listed(tool.get("index"))]
    is_replaced = "index-url" in tool or any(each.get("default") for each in declared)
    in_project = [*(each.get("url") for each in declared), tool.get("index-url"), *listed(tool.get("extra-index-url"))]
    own = [each for each in own if not is_replaced and not {*hosts.hosts_of([each])} <= {*part.hosts}]
    part.hosts += _hosts_of_indexes(project, own=own, named=hosts.addresses_in(" ".join(map(str, in_project))))


def _uv_finds(version: str) -> str:
    path = ask("uv", "python", "find", "--no-python-downloads", version)
    return os.path.realpath(path) if path else ""


def _use_another_python(part: Part, pinned: str, other: str) -> None:
    note = f"The project pins Python {pinned}, which the server lacks. `uv python install {pinned}` gets it."
    if other:
        part.variables["UV_PYTHON"] = other
    part.notes.append(note + " Until then, UV_PYTHON names another version that the project allows." * bool(other))


def _hosts_of_indexes(project: PythonProject, *, own: list[str], named: list[str]) -> list[str]:
    """Ask the server's own indexes, and those that the repository names, where they keep a package."""
    # A private index may hold only the project's own dependencies.
    names = [found[0] for each in project.dependencies if (found := re.match(r"[\w.-]+", each))]
    names += re.findall(r"^[\w.-]*\w(?=[=<>~\[;\s]|$)", project.source.text("requirements.txt"), re.MULTILINE)
    names += [name for name in table(project.manifest, "tool", "poetry", "dependencies") if name != "python"]
    packages = [canonicalize_name(name) for name in (*names[:1], _ANY_PACKAGE)]
    needed: list[str] = []
    for index in dict.fromkeys([*own, *named]):
        anywhere = project.source.is_vouched_for or index in own
        for package in packages:
            needed += hosts.through_listing(f"{index.rstrip('/')}/{package}/", _FIRST_FILE, anywhere=anywhere)
    return needed
