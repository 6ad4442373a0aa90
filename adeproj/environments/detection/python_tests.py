"""How a Python project runs its tests, and what they need beside the project itself."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from adeproj.environments.detection.commands import Words, after, commands_in, values_of
from adeproj.environments.detection.source import Source, listed, parse_ini, table
from adeproj.environments.detection.workflows import Job, usable_variables

TEST_FILES = ("test_*.py", "*/test_*.py", "*_test.py", "tests.py", "*/tests.py", "test.py", "tests/*.py", "test/*.py")
_SETTINGS_FILES = ("*.toml", "*.txt", "*.ini", "*.cfg")
_KEPT_OPTIONS = ("-m", "--ds", "--ignore", "--import-mode", "--settings", "--pythonpath", "-s", "-t")
_FACTORS = re.compile(r"([\w{},.!-]+):\s+(.*)")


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
    for told in (*(job.commands for job in jobs), tox.commands, commands_in(rule[1] if rule else "")):
        if runs := [run for words in told if "install" not in words and (run := _as_test_run(source, words))]:
            return shlex.join(_as_one(source, runs))
    if source.mentions("pytest", "*.py", *_SETTINGS_FILES):
        return "python -m pytest"
    if source.has("manage.py"):
        return "python manage.py test"
    if not source.mentions("TestCase", *TEST_FILES):
        return "python -m pytest"
    is_apart = source.has_folder("tests") and not source.has("tests/__init__.py")
    return "python -m unittest discover -s tests" if is_apart else "python -m unittest"


def runs_python_tests(source: Source, job: Job) -> bool:
    return any("install" not in words and _as_test_run(source, words) for words in job.commands)


def _as_one(source: Source, runs: list[Words]) -> Words:
    """Return the first run with the paths of all, or with none if one of them names none. CI may split the tests."""
    same = [run for run in runs if run[:3] == runs[0][:3]]
    paths = [[word for word in run[3:] if _exists(source, word)] for run in same]
    options = [word for word in same[0][3:] if not _exists(source, word)]
    return [*same[0][:3], *options, *(dict.fromkeys(path for each in paths for path in each) if all(paths) else ())]


def _as_test_run(source: Source, words: Words) -> Words | None:
    """Return a command without what wraps it and the options that are for CI alone, if it runs tests."""
    if words[0] in ("echo", "tox", "nox", "hatch"):
        return None
    for at, word in enumerate(words):
        name, rest = PurePosixPath(word).name, words[at + 1 :]
        if words[at - 1 : at] == ["--with"]:
            continue
        if name in ("pytest", "py.test"):
            return ["python", "-m", "pytest", *_kept(source, rest)]
        if name == "unittest":
            return ["python", "-m", "unittest", *(["discover"] if "discover" in rest else []), *_kept(source, rest)]
        if name in ("django", "django-admin") and (arguments := after(rest, "test")) is not None:
            return ["python", "-m", "django", "test", *_kept(source, arguments)]
        if name == "manage.py" and source.has(word) and (arguments := after(rest, "test")) is not None:
            return ["python", word, "test", *_kept(source, arguments)]
        if re.fullmatch(r"run_?tests\.py", name) and source.has(word):
            return ["python", word.removeprefix("./"), *_kept(source, rest)]
    return None


def _kept(source: Source, arguments: Words) -> Words:
    options = []
    for name in _KEPT_OPTIONS:
        values = [value for value in values_of(arguments, name) if "$" not in value and not value.startswith("-")]
        if name.startswith("--"):
            options += [f"{name}={value}" for value in values]
        elif name == "-m" or "discover" in arguments:
            options += [word for value in values for word in (name, value)]
    takes_a_value = re.compile(r"-[mstcpkW]|--(cov[\w-]*|ignore|source|rootdir|junit-?xml|basetemp)")
    before = ["", *arguments]
    paths = [word for word, earlier in zip(arguments, before, strict=False) if not takes_a_value.fullmatch(earlier)]
    return [*options, *(word.rstrip("/") for word in paths if _exists(source, word))]


def _exists(source: Source, word: str) -> bool:
    return not word.startswith("-") and (source.has(word) or source.has_folder(word))


def _lines(section: dict[str, str], key: str) -> list[str]:
    """Return a setting's lines, but for those that hold only for some versions of a dependency."""
    lines = []
    for line in map(_substituted, section.get(key, "").replace("\\\n", " ").splitlines()):
        conditional = _FACTORS.fullmatch(line)
        if not conditional:
            lines.append(line)
        elif re.fullmatch(r"(?:!\w+|py\w*(?:\{[\w,.]+\})?,?)+", conditional[1]) and key == "deps":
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
