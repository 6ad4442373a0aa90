"""What a Python project's manifests declare, whichever tool installs it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from adeproj.environments.detection import python_tests
from adeproj.environments.detection.commands import Words, after
from adeproj.environments.detection.source import Source, listed, table
from adeproj.environments.detection.workflows import Job

FOR_TESTS = re.compile(r"(?:^|[^a-z])(?:py|unit-?)?test(?:s|ing)?(?:$|[^a-z])")
FOR_DEVELOPMENT = re.compile(r"(?:^|[^a-z])dev(?:el|elop|elopment)?(?:$|[^a-z])")


@dataclass(frozen=True)
class PythonProject:
    source: Source
    jobs: list[Job]

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return self.source.toml("pyproject.toml")

    @cached_property
    def tox(self) -> python_tests.Tox:
        return python_tests.Tox.of(self.source)

    @cached_property
    def test(self) -> str:
        return python_tests.test_command(self.source, self.jobs, self.tox)

    @property
    def uses_pytest(self) -> bool:
        return self.test.startswith("python -m pytest")

    @property
    def is_package(self) -> bool:
        """Whether it can be installed. An application often has a `pyproject.toml` that builds nothing."""
        has_backend = "build-system" in self.manifest and table(self.manifest, "tool", "uv").get("package") is not False
        return has_backend or self.source.has("setup.py")

    @property
    def dependencies(self) -> list[str]:
        return [each for each in listed(table(self.manifest, "project").get("dependencies")) if isinstance(each, str)]

    @property
    def groups(self) -> list[str]:
        return list(table(self.manifest, "dependency-groups"))

    @cached_property
    def extras(self) -> list[str]:
        in_script = re.search(r"extras_require\s*=(.*)", self.source.text("setup.py"), re.DOTALL | re.IGNORECASE)
        return [
            *table(self.manifest, "project", "optional-dependencies"),
            *table(self.manifest, "tool", "poetry", "extras"),
            *table(self.manifest, "tool", "setuptools", "dynamic", "optional-dependencies"),
            *table(self.source.ini("setup.cfg"), "options.extras_require"),
            *(re.findall(r"""["']([\w-]+)["']\s*:""", in_script[1]) if in_script else ()),
        ]

    @property
    def versions(self) -> SpecifierSet:
        """The versions of Python on which it runs."""
        try:
            locked = re.search(r'^requires-python = "(.*)"', self.source.text("uv.lock"), re.MULTILINE)
            return SpecifierSet(
                str(table(self.manifest, "project").get("requires-python", locked[1] if locked else ""))
            )
        except InvalidSpecifier:
            return SpecifierSet()

    def ci_arguments(self, *start: str) -> Words:
        """Return all that follows these words in the CI job that runs the tests, or else the first that has them."""
        jobs = [job for job in self.jobs if python_tests.runs_python_tests(self.source, job)][:1] or self.jobs
        found = ([rest for words in job.commands if (rest := after(words, *start)) is not None] for job in jobs)
        return [word for rest in next(filter(None, found), []) for word in rest]


def wanted(declared: list[str], asked: list[str], *, or_development: bool = True) -> list[str]:
    """Return the extras or groups that CI asks for or that are named for tests, or else those for development."""
    canonical = {canonicalize_name(name) for name in asked}
    chosen = [name for name in declared if canonicalize_name(name) in canonical]
    chosen = chosen or [name for name in declared if re.fullmatch(r"test(?:s|ing)?", name)]
    chosen = chosen or [name for name in declared if FOR_TESTS.search(name)][:1]
    return chosen or [name for name in declared if or_development and FOR_DEVELOPMENT.search(name)][:1]
