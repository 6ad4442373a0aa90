"""What a repository's CI says: how its tests are run, and with which services and variables."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from adeproj.core.errors import InvalidArgument
from adeproj.environments.detection.commands import Words, commands_in
from adeproj.environments.detection.source import Source, Unreadable, listed, table
from adeproj.environments.recipes import RECIPES
from adeproj.environments.schema import ServiceSetting, Settings

MOST_WORKFLOWS = 30
UNKNOWN = "$UNKNOWN"
"""Stands for an expression that only the CI service could work out."""
_EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")
_SERVICE_PORT = re.compile(r"job\.services\.[\w-]+\.ports\['?(\d+)'?\]")
_RUNS_TESTS = re.compile(r"(?:py|vi|run|unit|nex)?tests?\b|tox$|nox$|jest$|mocha$|coverage$")
_INSTALLS = {"install", "sync", "add", "apt-get", "echo", "cd", "mkdir", "cp"}
_OF_THE_CI = re.compile(r"CI$|GITHUB_|CODECOV|COVERALLS|COVERAGE_|TOX|UV_|PIP_|\w*COLORS?$|\w*_VERSION$")


@dataclass(frozen=True)
class Job:
    """A CI job that runs tests."""

    commands: list[Words] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    services: list[ServiceSetting] = field(default_factory=list)
    other_services: list[str] = field(default_factory=list)
    """The images for which there is no recipe."""

    def database_steps(self) -> list[str]:
        """Return the commands with which it prepares its database."""
        steps = [words for words in self.commands if words[0] in ("psql", "createdb", "createuser")]
        return [shlex.join(words) for words in steps if not any("$" in word for word in words)]


def test_jobs(source: Source) -> list[Job]:
    """Return the jobs that run tests on Linux, those of the likeliest workflow first."""
    names = source.find(".github/workflows/*.yml", ".github/workflows/*.yaml")
    names.sort(key=lambda name: (not re.search(r"/(tests?|ci|main|build)\.", name), name))
    jobs = []
    for name in [*names[:MOST_WORKFLOWS], ".gitlab-ci.yml"]:
        with suppress(Unreadable):  # CI could not run it either
            read = _of_gitlab if name == ".gitlab-ci.yml" else _of_github
            jobs += [job for job in read(source.yaml(name)) if any(map(runs_tests, job.commands))]
    return jobs


def runs_tests(words: Words) -> bool:
    return _INSTALLS.isdisjoint(words) and any(_RUNS_TESTS.match(word) for word in words)


def _of_github(workflow: dict[str, Any]) -> Iterator[Job]:
    for job in map(table, table(workflow, "jobs").values()):
        if re.match("windows|macos", str(job.get("runs-on"))):
            continue
        known = _first_of_matrix(table(job, "strategy", "matrix"))
        env = _resolved(table(workflow, "env") | table(job, "env"), known)
        known |= {f"env.{name}": value for name, value in env.items()}
        commands = []
        for step in map(table, listed(job.get("steps"))):
            own = commands_in(_filled(step.get("run", ""), known))
            commands += own
            if any(map(runs_tests, own)):
                env |= _resolved(table(step, "env"), known)
        services = [
            (_filled(each.get("image", ""), known), _resolved(table(each, "env"), known), listed(each.get("ports")))
            for each in map(table, table(job, "services").values())
        ]
        yield _job(commands, env, services)


def _of_gitlab(pipeline: dict[str, Any]) -> Iterator[Job]:
    for own in map(table, pipeline.values()):
        job = pipeline | table(pipeline, "default") | own
        lines = [line for key in ("before_script", "script") for line in listed(job.get(key)) if isinstance(line, str)]
        env = _resolved(table(pipeline, "variables") | table(own, "variables"), {})
        images = [each if isinstance(each, str) else table(each).get("name") for each in listed(job.get("services"))]
        if "script" in own:
            yield _job(commands_in("\n".join(lines)), env, [(str(image), env, []) for image in images])


def _job(commands: list[Words], env: dict[str, str], images: list[tuple[str, dict[str, str], list[Any]]]) -> Job:
    services, others = dict[str, ServiceSetting](), []
    for image, own_env, ports in images:
        program = image.rpartition("/")[2].partition(":")[0]
        if name := next((name for name, recipe in RECIPES.items() if program in recipe.images), None):
            port = re.match(r"(\d{4,5}):", str(ports[0])) if ports else None
            read = {key: value for key, value in own_env.items() if key in ("POSTGRES_USER", "POSTGRES_DB")}
            with suppress(InvalidArgument):
                services[name] = ServiceSetting.parse({"name": name, "port": port[1] if port else 0, "variables": read})
        elif image:
            others.append(image)
    # Without services, a job's variables are mostly about CI itself.
    wanted = {name: value for name, value in env.items() if services or name == "DJANGO_SETTINGS_MODULE"}
    return Job(commands, usable_variables(wanted), list(services.values()), others)


def usable_variables(env: dict[str, str]) -> dict[str, str]:
    usable = {}
    for name, value in env.items():
        with suppress(InvalidArgument):
            if not _OF_THE_CI.match(name):
                usable |= Settings.parse({"variables": {name: value}}).variables
    return usable


def _first_of_matrix(matrix: dict[str, Any]) -> dict[str, str]:
    first = table(next(iter(listed(matrix.get("include"))), None))
    first |= {name: values[0] for name, values in matrix.items() if isinstance(values, list) and values}
    return {f"matrix.{name}": value for name, value in first.items() if isinstance(value, str)}


def _filled(text: object, known: dict[str, str]) -> str:
    def value_of(expression: re.Match[str]) -> str:
        port = _SERVICE_PORT.fullmatch(expression[1])
        return port[1] if port else known.get(expression[1], UNKNOWN)

    return _EXPRESSION.sub(value_of, text) if isinstance(text, str) else ""


def _resolved(env: dict[str, Any], known: dict[str, str]) -> dict[str, str]:
    filled = {name: _filled(value, known) for name, value in env.items()}
    return {name: value for name, value in filled.items() if value and "$" not in value}
