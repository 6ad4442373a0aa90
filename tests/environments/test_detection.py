"""What is proposed for the shapes that repositories have. The indexes are in `test_managers.py`."""

import json
import os
import shutil
from pathlib import Path

import pytest

from adeproj.environments import programs
from adeproj.environments.detection import detect, hosts
from adeproj.environments.detection.part import Part
from adeproj.environments.impostors import published_copy_in
from adeproj.environments.lockfiles import fingerprint, installs_copies
from tests.support.environments import repo_with
from tests.support.repos import commit_files, git
from tests.support.services import find_program

TOOLS = Path(__file__).parents[2] / ".tools"
PACKAGE = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "shop"\n'
TESTS = {"tests/test_shop.py": "import pytest\n"}
PIP = "(test -d .venv || python3 -m venv .venv) && .venv/bin/pip install "
NPM = "(test ! -d node_modules || npm rebuild) && npm install --no-package-lock"
ACTIVE = ". .venv/bin/activate && "
WITH_POSTGRES = """
env: {POSTGRES_USER: shop, FORCE_COLOR: 1}
jobs:
  lint:
    steps: [{run: pip install ruff && ruff check}]
  test:
    strategy: {matrix: {pg: [16, 17]}}
    services:
      db:
        image: postgres:${{ matrix.pg }}-alpine
        env: {POSTGRES_USER: "${{ env.POSTGRES_USER }}", POSTGRES_DB: orders}
        ports: ["5433:5432"]
      search: {image: "opensearch:2"}
    steps:
      - run: pip install -r ci/needs.txt tox coveralls
      - run: psql -c 'CREATE EXTENSION hstore'
      - run: coverage run --source shop -m pytest --cov shop -m "not slow" --junitxml out.xml tests
        env:
          DATABASE_URL: postgres://shop@localhost:${{ job.services.db.ports[5433] }}/orders
          TOKEN: ${{ secrets.TOKEN }}
"""


@pytest.fixture
def detected(tmp_path, monkeypatch):
    """The server has git and nothing else, so no package manager is asked."""
    (only_git := tmp_path / "bin").mkdir()
    (only_git / "git").symlink_to(shutil.which("git"))

    def of(files):
        root = repo_with(tmp_path / f"shop-{len(os.listdir(tmp_path))}", files)  # noqa: PTH208
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(only_git))
            return detect(root, git(root, "rev-parse", "HEAD"))

    return of


def package_json(**fields):
    return {"package.json": json.dumps({"scripts": {"test": "mocha"}} | fields)}


@pytest.mark.parametrize(
    ("files", "setup", "test"),
    [
        (
            {"pyproject.toml": PACKAGE + '[project.optional-dependencies]\ndocs = []\ndev = []\ntests = ["pytest"]'}
            | TESTS,
            f"{PIP}-e '.[tests]' pytest",
            f"{ACTIVE}python -m pytest",
        ),
        (
            {"setup.py": "setup(extras_require={'testing': ['mock']})", "tests/test_a.py": "class A(TestCase): pass"},
            f"{PIP}-e '.[testing]'",
            f"{ACTIVE}python -m unittest discover -s tests",
        ),
        (
            {"manage.py": "", "requirements.txt": "django", "requirements-dev.txt": "", "shop/tests.py": "TestCase"},
            f"{PIP}-r requirements-dev.txt -r requirements.txt",
            f"{ACTIVE}python manage.py test",
        ),
        (
            {
                "setup.py": "",
                "needs.txt": "",
                "tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/needs.txt\n  freezegun>=1  # why\n"
                "  dj42: Django==4.2.*\n"
                "commands = {envpython} -m pytest --basetemp={envtmpdir} {posargs:tests}",
            }
            | TESTS,
            f"{PIP}-e . -r needs.txt 'freezegun>=1' pytest",
            f"{ACTIVE}python -m pytest tests",
        ),
        (
            {"pyproject.toml": PACKAGE + "[dependency-groups]\ndev = []\ntesting = []", "uv.lock": 'name = "pytest"'}
            | TESTS,
            "uv sync --frozen --group=testing",
            "uv run --no-sync python -m pytest",
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.test]\noptional = true", "poetry.lock": ""} | TESTS,
            "poetry install --no-interaction --with=test",
            "poetry run python -m pytest",
        ),
        (package_json(), NPM, "npm test"),
        (
            package_json(scripts={"build": "tsc", "test:unit": "mocha"})
            | {".github/workflows/ci.yml": "jobs: {a: {steps: [{run: npm run build}, {run: npm run test:unit}]}}"},
            NPM,
            "npm run build && npm run test:unit",
        ),
        (package_json() | {"yarn.lock": "__metadata:\n"}, "yarn install --immutable", "yarn test"),
        (
            package_json() | {"test/proxy.js": "process.env.HTTP_PROXY = a"},
            NPM,
            "(unset {HTTP,HTTPS,NO}_PROXY {http,https,no}_proxy; npm test)",
        ),
        (
            package_json(scripts={}, workspaces=["apps/*"]) | {"apps/a/package.json": package_json()["package.json"]},
            NPM,
            "npm test --workspaces --if-present",
        ),
        ({"Cargo.toml": "[workspace]"}, "cargo fetch", "cargo test --workspace"),
        ({"go.mod": "module shop", "vendor/modules.txt": "#"}, "", "go test ./..."),
        ({"test_total.py": "class A(TestCase): pass"}, PIP.partition(" && ")[0], f"{ACTIVE}python -m unittest"),
        ({"pom.xml": "<project/>"}, "", "mvn test"),
        ({"Makefile": "test:\n\t./check"}, "", "make test"),
        ({"pyproject.toml": '[project]\nname = "shop"'}, "", ""),
        (  # beside a part with tests, one without is tooling
            package_json(scripts={"test": 'echo "Error: no test specified" && exit 1'}) | {"go.mod": "module shop"},
            "go mod download",
            "go test ./...",
        ),
    ],
)
def test_the_commands(detected, files, setup, test):
    settings = detected(files).settings
    assert (settings.setup_command, settings.test_command) == (setup, test)


@pytest.mark.parametrize(
    ("steps", "arguments"),
    [
        (["pytest --deselect tests/api/test_b.py"], " --deselect=tests/api/test_b.py"),
        (["pytest --some-plugin tests/api"], ""),
        (["pytest tests/${{ matrix.part }}"], ""),
        (["pytest -q tests/unit -m quick", "pytest -v tests/api/"], " tests/unit tests/api"),
        (["pytest tests/unit", "pytest"], ""),
    ],
)
def test_the_test_command_covers_all_that_ci_runs(detected, steps, arguments):
    jobs = [{"strategy": {"matrix": {"part": ["unit", "api"]}}, "steps": [{"run": step}]} for step in steps]
    files = {".github/workflows/ci.yml": json.dumps({"jobs": dict(enumerate(jobs))}), "setup.py": ""}
    found = detected(files | {"tests/unit/test_a.py": "", "tests/api/test_b.py": ""})
    assert found.settings.test_command == f"{ACTIVE}python -m pytest{arguments}"


def test_odd_tox_settings_are_read(detected):
    native = '[env_run_base]\ncommands = [[{replace = "posargs", default = ["pytest"], extend = true}]]'
    for tox in ({"tox.toml": native}, {"tox.ini": f"[testenv]\ndeps = {'py' * 200}-x: a"}):
        assert detected({"setup.py": ""} | tox | TESTS).settings.setup_command == f"{PIP}-e . pytest"


def test_only_an_admin_lets_a_repository_name_an_index_in_the_servers_network(tmp_path, registry):
    root = repo_with(
        tmp_path / "shop", package_json(dependencies={"bell": "1"}) | {".npmrc": f"registry={registry.index.url}/npm"}
    )
    assert detect(root, "HEAD").settings.hosts == [registry.index.place]
    assert registry.index.requests == []
    assert detect(root, "HEAD", is_vouched_for=True).settings.hosts == registry.hosts


def test_a_pin_that_is_a_path_is_never_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(find_program('uv', 'make test', [TOOLS / 'bin'])).parent}:{os.defpath}")
    monkeypatch.setenv("UV_DEFAULT_INDEX", "http://127.0.0.1:9/simple")
    files = {
        "python": f"#!/bin/sh\ntouch {tmp_path}/ran\n",
        ".python-version": f"{tmp_path}/shop/python",
        "uv.lock": "",
    }
    (root := repo_with(tmp_path / "shop", files | TESTS)).joinpath("python").chmod(0o755)
    assert detect(root, "HEAD").managers == ["uv"]
    assert not (tmp_path / "ran").exists()


def test_no_part_of_an_indexs_login_becomes_a_variable():
    part = Part(setup="", test="")
    part.pass_on("PIP_INDEX_URL", hosts.addresses_in("index-url='https://me:a,b)c@index.example.test/simple'")[0])
    assert part.variables == {"PIP_INDEX_URL": "https://index.example.test/simple"}


def test_ci_gives_services_variables_and_the_tests_own_options(detected):
    found = detected({".github/workflows/test.yml": WITH_POSTGRES, "ci/needs.txt": "", "setup.py": ""} | TESTS)
    assert found.settings.dump() == {
        "setupCommand": f"{PIP}-e . -r ci/needs.txt pytest && psql -c 'CREATE EXTENSION hstore'",
        "testCommand": f"{ACTIVE}python -m pytest -m 'not slow' tests",
        "hosts": [],
        "variables": {
            "PGHOST": "localhost",
            "POSTGRES_USER": "shop",
            "DATABASE_URL": "postgres://shop@localhost:5433/orders",
        },
        "services": [
            {
                "name": "postgres",
                "port": 5433,
                "command": "",
                "variables": {"POSTGRES_USER": "shop", "POSTGRES_DB": "orders"},
            }
        ],
        "copiedFiles": [],
    }
    assert "CI also runs opensearch:2. If the tests need it, add it as a service." in found.notes


@pytest.mark.parametrize(
    "files",
    [
        {".gitlab-ci.yml": "test:\n  services: ['redis:7']\n  script: [npm test]"},
        {".github/workflows/a.yml": "jobs: {a: {steps: [{uses: some/redis-action@1}, {run: npm test}]}}"},
        {".github/workflows/a.yml": "jobs: {a: {steps: [{run: sudo service redis-server start}, {run: npm test}]}}"},
        {
            ".github/workflows/a.yml": "jobs: {a: {steps: [{run: docker compose up -d}, {run: npm test}]}}",
            "compose.yaml": "services: {cache: {image: redis}, app: {build: .}}",
        },
    ],
)
def test_the_other_ways_in_which_ci_starts_a_service(detected, files):
    assert [(each.name, each.port) for each in detected(package_json() | files).settings.services] == [("redis", 6379)]


def test_a_lockfile_names_its_hosts_without_their_logins(detected):
    resolved = ["https://me:word@npm.example.test:8443/a.tgz", "https://NPM.example.test:443/b.tgz"]
    lock = {
        "packages": {
            str(at): {"resolved": url, "funding": "https://pay.example.test"} for at, url in enumerate(resolved)
        }
    }
    found = detected(package_json() | {"package-lock.json": json.dumps(lock, indent=2)})
    assert found.settings.hosts == ["npm.example.test", "npm.example.test:8443"]


def test_a_broken_manifest_is_named_and_the_rest_still_found(detected):
    found = detected({"package.json": "{oops", "go.mod": "module shop", ".github/workflows/a.yml": "]["})
    assert found.settings.test_command == "go test ./..."
    assert found.notes[0].startswith("package.json can't be read: ")


def test_files_as_windows_saves_them_give_the_same(detected):
    files = {".github/workflows/test.yml": WITH_POSTGRES, "ci/needs.txt": "", "pyproject.toml": PACKAGE} | TESTS
    files |= package_json() | {"tox.ini": "[testenv]\ndeps =\n  freezegun\n"}
    saved = {name: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode() for name, text in files.items()}
    assert detected(saved) == detected(files)


def test_a_name_from_the_repository_stays_one_word(detected):
    found = detected({"a; touch b/go.mod": "module shop"})
    assert found.settings.test_command == "(cd 'a; touch b' && go test ./...)"


@pytest.mark.parametrize(
    ("output", "program"),
    [
        ("bash: line 1: pytest: command not found", "pytest"),
        ("sh: 1: vitest: not found\n", "vitest"),
        ("/usr/bin/env: 'node': No such file or directory", "node"),
        ("make: go: No such file or directory", "go"),
        ("error: Failed to spawn: `pytset`", "pytset"),
        ("error: linker `cc` not found", "cc"),
        ("AssertionError: the file was not found", ""),
    ],
)
def test_a_missing_program_is_found_in_output(output, program):
    assert programs.missing_in(output) == program


def test_the_caches_key_follows_lockfiles_and_not_code(tmp_path):
    root = repo_with(tmp_path / "shop", package_json())
    commits = [commit_files(root, files) for files in ({}, {"a.js": "1"}, {"web/yarn.lock": "1"})]
    first, with_code, with_lock = (fingerprint(root, commit, "npm ci") for commit in commits)
    assert first == with_code != with_lock != fingerprint(root, commits[2], "npm install")
    assert not installs_copies(root, commits[2])
    assert installs_copies(root, commit_files(root, package_json(dependencies={"bell": "file:bell"})))


@pytest.mark.parametrize(("folder", "environment"), [("", ".venv"), ("api", "api/.venv"), ("packages/shop", ".tox/py")])
def test_a_published_copy_is_told_from_the_checkouts_own(tmp_path, folder, environment):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / folder / "pyproject.toml").write_text('[project]\nname = "My.Shop"\n')
    (record := tmp_path / environment / "lib/python3.12/site-packages/my_shop-1.6.dist-info").mkdir(parents=True)
    assert published_copy_in(tmp_path) == "my-shop 1.6"
    (record / "direct_url.json").write_text("{}")
    assert published_copy_in(tmp_path) == ""
