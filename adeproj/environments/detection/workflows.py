"""What a repository's CI says: how its tests are run, and with which services and variables."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from adeproj.core.errors import InvalidArgument
from adeproj.environments.detection.commands import Words, commands_in, values_of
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
class Container:
    """A service as CI runs it."""

    image: str
    env: dict[str, str] = field(default_factory=dict)
    port: int = 0

    @property
    def recipe(self) -> str:
        """The name of the service that can stand in for it, if there is one."""
        program = self.image.rpartition("/")[2].partition(":")[0]
        return next((name for name, recipe in RECIPES.items() if program in recipe.images), "")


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
    jobs, composed = [], _in_compose_file(source)
    for name in [*names[:MOST_WORKFLOWS], ".gitlab-ci.yml"]:
        with suppress(Unreadable):  # CI could not run it either
            read = _of_gitlab if name == ".gitlab-ci.yml" else _of_github
            jobs += [job for job in read(source.yaml(name), composed) if any(map(runs_tests, job.commands))]
    return jobs


def runs_tests(words: Words) -> bool:
    return _INSTALLS.isdisjoint(words) and any(_RUNS_TESTS.match(word) for word in words)


def _of_github(workflow: dict[str, Any], composed: list[Container]) -> Iterator[Job]:
    for job in map(table, table(workflow, "jobs").values()):
        if re.match("windows|macos", str(job.get("runs-on"))):
            continue
        known = _first_of_matrix(table(job, "strategy", "matrix"))
        env = _resolved(table(workflow, "env") | table(job, "env"), known)
        known |= {f"env.{name}": value for name, value in env.items()}
        commands, containers = [], [_container(each, known) for each in table(job, "services").values()]
        for step in map(table, listed(job.get("steps"))):
            own = commands_in(_filled(step.get("run", ""), known))
            # One value of the matrix will do for a version to install, but not for which tests to run.
            whole = commands_in(_filled(step.get("run", ""), {f"env.{name}": text for name, text in env.items()}))
            own = (
                [b if runs_tests(b) else a for a, b in zip(own, whole, strict=True)]
                if len(own) == len(whole)
                else whole
            )
            commands += own
            containers += [Container(name) for name in RECIPES if name in str(step.get("uses", "")).lower()]
            if any(map(runs_tests, own)):
                env |= _resolved(table(step, "env"), known)
        yield _job(commands, env, [*containers, *_started_by(commands, composed)])


def _of_gitlab(pipeline: dict[str, Any], composed: list[Container]) -> Iterator[Job]:
    for own in map(table, pipeline.values()):
        job = pipeline | table(pipeline, "default") | own
        lines = [line for key in ("before_script", "script") for line in listed(job.get(key)) if isinstance(line, str)]
        env = _resolved(table(pipeline, "variables") | table(own, "variables"), {})
        images = [each if isinstance(each, str) else table(each).get("name") for each in listed(job.get("services"))]
        if "script" in own:
            commands, containers = commands_in("\n".join(lines)), [Container(str(image), env) for image in images]
            yield _job(commands, env, [*containers, *_started_by(commands, composed)])


def _container(declared: object, known: dict[str, str]) -> Container:
    """Read a service of a workflow or of a compose file."""
    own = table(declared)
    pairs = (line.partition("=") for line in listed(own.get("environment")) if isinstance(line, str))
    env = table(own, "env") or table(own, "environment") or {name: value for name, _, value in pairs}
    port = re.match(r"(?:[\d.]+:)??(\d{4,5}):\d+", str(next(iter(listed(own.get("ports"))), "")))
    return Container(_filled(own.get("image", ""), known), _resolved(env, known), int(port[1]) if port else 0)


def _in_compose_file(source: Source) -> list[Container]:
    for name in source.find("compose.y*ml", "docker-compose.y*ml"):
        with suppress(Unreadable):
            return [_container(each, {}) for each in table(source.yaml(name), "services").values()]
    return []


def _started_by(commands: list[Words], composed: list[Container]) -> Iterator[Container]:
    """Give the services that a job starts with commands of its own."""
    for words in commands:
        if {"compose", "docker-compose"} & set(words) and "up" in words:
            yield from (each for each in composed if each.recipe)
        elif {"start", "docker"} & set(words) or words[0] == "redis-server":
            pairs = (each.partition("=") for each in values_of(words, "-e", "--env"))
            env = {name: value for name, _, value in pairs}
            named = (Container(re.sub(r"(-server)?(\.service)?$", "", word), env) for word in words)
            yield from (each for each in named if each.recipe)


def _job(commands: list[Words], env: dict[str, str], containers: list[Container]) -> Job:
    services: dict[str, ServiceSetting] = {}
    for each in containers:
        read = {name: value for name, value in each.env.items() if name in ("POSTGRES_USER", "POSTGRES_DB")}
        with suppress(InvalidArgument):
            if each.recipe and each.recipe not in services:
                services[each.recipe] = ServiceSetting.parse(
                    {"name": each.recipe, "port": each.port, "variables": read}
                )
    others = [each.image for each in containers if each.image and not each.recipe]
    # Without services, a job's variables are mostly about CI itself.
    wanted = {name: value for name, value in env.items() if services or name == "DJANGO_SETTINGS_MODULE"}
    return Job(commands, usable_variables(wanted), list(services.values()), others)


def usable_variables(env: dict[str, str]) -> dict[str, str]:
    usable: dict[str, str] = {}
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
