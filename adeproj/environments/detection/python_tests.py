"""How a Python project runs its tests, and what they need beside the project itself."""

import re
import shlex
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePosixPath

from adeproj.environments.detection.commands import Words, after, commands_in, values_of
from adeproj.environments.detection.source import Source, listed, parse_ini, table
from adeproj.environments.detection.workflows import Job, usable_variables

TEST_FILES = ("test_*.py", "*/test_*.py", "*_test.py", "tests.py", "*/tests.py", "test.py", "tests/*.py", "test/*.py")
_SETTINGS_FILES = ("*.toml", "*.txt", "*.ini", "*.cfg")
_KEPT_OPTIONS = ("-m", "--ds", "--ignore", "--deselect", "--import-mode", "--settings", "--pythonpath")
_TAKES_A_VALUE = re.compile(r"(?!-[vqxl]+$|--verbose$|--quiet$)-[^=]*")
_FACTORS = re.compile(r"([\w{},.!-]+):\s+(.*)")


@dataclass(frozen=True)
class TestRun:
    runner: Words
    options: list[Words]
    paths: list[str]


@dataclass
class Tox:
    """The default environment of tox, which many projects' CI leaves everything to."""

    deps: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    commands: list[Words] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source) -> "Tox":
        tool = table(source.toml("pyproject.toml"), "tool", "tox")
        if native := table(source.toml("tox.toml") or tool, "env_run_base"):
            deps, extras, groups = (_texts(native.get(key)) for key in ("deps", "extras", "dependency_groups"))
            return cls(deps, extras, groups, [*map(_texts, listed(native.get("commands")))])
        sections = source.ini("tox.ini") or source.ini("setup.cfg") | parse_ini(str(tool.get("legacy_tox_ini", "")))
        own = table(sections, "testenv")
        deps, extras, groups, commands = (
            _lines(own, key) for key in ("deps", "extras", "dependency_groups", "commands")
        )
        settings = (line.partition("=") for line in (*_lines(own, "setenv"), *_lines(own, "set_env")))
        variables = {name.strip(): value.strip() for name, _, value in settings}
        wanted = {name: value for name, value in variables.items() if name in ("DJANGO_SETTINGS_MODULE", "PYTHONPATH")}
        return cls(deps, _split(extras), _split(groups), commands_in("\n".join(commands)), usable_variables(wanted))


def test_command(source: Source, jobs: list[Job], tox: Tox) -> str:
    """Return the command as it is typed with the project's environment active, or nothing if there are no tests."""
    if not source.find(*TEST_FILES):
        return ""
    rule = re.search(r"^tests?:.*((?:\n\t.*)+)", source.text("Makefile"), re.MULTILINE)
    in_ci = [words for job in jobs for words in job.commands]
    for told in (in_ci, tox.commands, commands_in(rule[1] if rule else "")):
        if runs := [run for words in told if (run := _as_test_run(source, words))]:
            return shlex.join(_as_one(runs))
    if source.mentions("pytest", "*.py", *_SETTINGS_FILES):
        return "python -m pytest"
    if source.has("manage.py"):
        return "python manage.py test"
    if not source.mentions("TestCase", *TEST_FILES):
        return "python -m pytest"
    is_apart = source.has_folder("tests") and not source.has("tests/__init__.py")
    return "python -m unittest discover -s tests" if is_apart else "python -m unittest"


def runs_python_tests(source: Source, job: Job) -> bool:
    return any(_as_test_run(source, words) for words in job.commands)


def _as_one(runs: list[TestRun]) -> Words:
    """Return a command that covers every run of the first one's runner, since CI may split the tests."""
    same = [run for run in runs if run.runner == runs[0].runner]
    options = [word for option in same[0].options if all(option in run.options for run in same) for word in option]
    paths = dict.fromkeys(path for run in same for path in run.paths) if all(run.paths for run in same) else {}
    return [*same[0].runner, *options, *paths]


def _as_test_run(source: Source, words: Words) -> TestRun | None:
    """Return a command without what wraps it and the options that are for CI alone, if it runs tests."""
    if not words or words[0] in ("echo", "tox", "nox", "hatch") or "install" in words:
        return None
    for at, word in enumerate(words):
        name, rest = PurePosixPath(word).name, words[at + 1 :]
        if words[at - 1 : at] == ["--with"]:
            continue
        if name in ("pytest", "py.test"):
            return _run(source, ["python", "-m", "pytest"], rest)
        if name == "unittest":
            return _run(source, ["python", "-m", "unittest", *(["discover"] if "discover" in rest else [])], rest)
        if name in ("django", "django-admin") and (arguments := after(rest, "test")) is not None:
            return _run(source, ["python", "-m", "django", "test"], arguments)
        if name == "manage.py" and source.has(word) and (arguments := after(rest, "test")) is not None:
            return _run(source, ["python", word.removeprefix("./"), "test"], arguments)
        if re.fullmatch(r"run_?tests\.py", name) and source.has(word):
            return _run(source, ["python", word.removeprefix("./")], rest)
    return None


def _run(source: Source, runner: Words, arguments: Words) -> TestRun:
    """Where it is unclear which tests the arguments choose, no path is kept, so that all of them run."""
    options = [
        [f"{name}={value}"] if name.startswith("--") else [name, value]
        for name in (*_KEPT_OPTIONS, *(("-s", "-t", "-p") if "discover" in runner else ()))
        for value in values_of(arguments, name)
        if "$" not in value and not value.startswith("-")
    ]
    free = [word for before, word in pairwise(["", *arguments]) if not _TAKES_A_VALUE.fullmatch(before)]
    paths = [word.rstrip("/") for word in free if _exists(source, word)]
    is_unclear = any("$" in word and not word.startswith("-") for word in free)
    return TestRun(runner, options, [] if is_unclear else paths)


def _exists(source: Source, word: str) -> bool:
    return not word.startswith("-") and (source.has(word) or source.has_folder(word))


def _lines(section: dict[str, str], key: str) -> list[str]:
    """Return a setting's lines, but for those that hold only for some versions of a dependency."""
    lines = []
    for line in map(_substituted, section.get(key, "").replace("\\\n", " ").splitlines()):
        conditional = _FACTORS.fullmatch(line)
        if not conditional:
            lines.append(line)
        elif key == "deps" and re.fullmatch(r"!\w+|py\w*", re.sub(r"\{[\w,.]*\}|,", "", conditional[1])):
            lines += [] if re.match(r"py2|pypy|!py3", conditional[1]) else [re.split(r"[<=>~]", conditional[2])[0]]
    return [line for line in lines if line and "{" not in line]


def _substituted(line: str) -> str:
    line = re.sub(r"\{(?:env:\w+|posargs):([^{}]*)\}", r"\1", re.sub(r"(^|\s)#.*", "", line))
    line = re.sub(r"\{(?:toxinidir|tox_root)\}", ".", line).replace("{envpython}", "python").replace("{/}", "/")
    return re.sub(r"\S*\{(?:posargs|env_?tmp_?dir|env_?name|env_?log_?dir)\}\S*", "", line).strip()


def _split(lines: list[str]) -> list[str]:
    return [name for line in lines for name in re.findall(r"[\w.-]+", line)]


def _texts(value: object) -> list[str]:
    return [each for each in listed(value) if isinstance(each, str) and "{" not in each]
