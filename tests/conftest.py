import contextlib
import fcntl
import functools
import os
import shutil
import sqlite3

import pytest
from django.core.management import call_command
from django.db import connection
from hypothesis import settings

from adeproj.accounts.roles import Role
from adeproj.accounts.users import ensure_first_admin
from adeproj.projects.access import admit
from adeproj.projects.services import add_project
from adeproj.sandbox.probe import sandbox_problem
from cto.thread.services import ensure_thread
from tests.support import embedding, services
from tests.support.fake_linear.site import LinearSite
from tests.support.forks import Forks
from tests.support.github import GitHubSite
from tests.support.model_server import ModelServer
from tests.support.product import ADE, Product, model_env
from tests.support.repos import make_repo
from tests.support.third_parties import Mailbox, Webhook
from tests.support.turns import take_turn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

SERVERS = {"embedded", "team", "product", "new_product", "new_database", "prepared"}
"""A test that uses one of these fixtures is slow."""
LONGEST_GROUPS = (
    *("team", "faults-test_storm", "environments-test_managers", "providers-test_conformance"),
    *("sync-test_any_request", "operations-test_backups", "delegation-test_sending_back", "providers-test_endings"),
)
"""They start first, or one of them would run on alone at the end."""
_shared_servers = []


def group_of(item):
    """A file's tests run in one process. So do all that share the team's servers, which then start only once."""
    mode = item.callspec.params.get("product") if hasattr(item, "callspec") else None
    is_team = "team" in item.fixturenames or mode == "team"
    return "team" if is_team else f"{item.path.parent.name}-{item.path.stem}"


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
        if not SERVERS.isdisjoint(item.fixturenames):
            item.add_marker("slow")
    result = yield
    if hasattr(config, "workerinput"):  # last, since pytest-django has an order of its own
        places = {group: place for place, group in enumerate(LONGEST_GROUPS)}
        items.sort(key=lambda item: places.get(group_of(item), len(places)))
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    # Data sets can't be installed as programs can.
    if report.skipped and os.environ.get("CI") and "TEST_DATA_DIR" not in report.longrepr[-1]:
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory, forks, worker_id):
    """Migrating takes seconds, so pytest's processes share one state folder that has had it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "migrated"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            assert Product(folder, {}, forks=forks).run("token", "list").returncode == 0
    return folder / "state"


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker, migrated_home):
    """In memory. Django empties the tables between tests, which the audit log's trigger would refuse."""
    with django_db_blocker.unblock(), contextlib.closing(sqlite3.connect(migrated_home / "ade.sqlite3")) as source:
        connection.close()
        connection.settings_dict["NAME"] = "file:tests?mode=memory&cache=shared"
        # In memory, a thread that reads a table during another's write would fail at once.
        connection.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA read_uncommitted=ON"
        connection.ensure_connection()
        source.backup(connection.connection)
        connection.connection.execute("DROP TRIGGER audit_no_delete")
        call_command("flush", interactive=False)


@pytest.fixture(scope="session")
def model_server():
    return ModelServer()


@pytest.fixture(scope="session")
def quiet_model_server():
    """No shared server knows it, so no summary that an earlier test left under way can reach it."""
    return ModelServer()


@pytest.fixture
def model(request):
    is_shared = not {*SERVERS, "model_server"}.isdisjoint(request.fixturenames)
    server = request.getfixturevalue("model_server" if is_shared else "quiet_model_server")
    server.reset()
    yield server
    rejections = server.rejections
    server.reset()
    assert not rejections


@pytest.fixture(scope="session")
def mail_server():
    with Mailbox() as server:
        yield server


@pytest.fixture
def mailbox(mail_server):
    mail_server.reset()
    return mail_server


@pytest.fixture
def webhook():
    with Webhook() as server:
        yield server


@pytest.fixture(scope="session")
def new_database():
    with services.postgres_server() as create:
        yield create


@pytest.fixture(scope="session")
def prepared(request, tmp_path_factory):
    """For each mode, a product whose database is migrated and has a token. Copying that saves seconds at each start."""

    @functools.cache
    def prepare(mode):
        env = {"DATABASE_URL": request.getfixturevalue("new_database")()} if mode == "team" else {}
        product = Product(tmp_path_factory.mktemp("prepared"), env, forks=request.getfixturevalue("forks"))
        if mode == "embedded":
            shutil.copytree(request.getfixturevalue("migrated_home"), product.home)
        product.token = product.run("token", "create").stdout.strip()
        return product

    return prepare


@pytest.fixture(scope="session")
def forks(tmp_path_factory):
    with contextlib.closing(Forks(tmp_path_factory.mktemp("forks"))) as forks:
        yield forks


@contextlib.contextmanager
def products(request, tmp_path_factory, model_server):
    """Servers and workers are forked, unless a `program` is named. `/proc` shows a fork's environment wrongly."""
    with contextlib.ExitStack() as stack:

        def make(mode="embedded", *, models=True, program=None, first_start=False, **env):
            original = None if first_start else request.getfixturevalue("prepared")(mode)
            if mode == "team":
                copy_of = [original.env["DATABASE_URL"]] if original else []
                env["DATABASE_URL"] = request.getfixturevalue("new_database")(*copy_of)
                env["REDIS_URL"] = env.get("REDIS_URL") or stack.enter_context(services.redis_server())
            env = (model_env(model_server) if models else {}) | env
            forks = None if program else request.getfixturevalue("forks")
            product = Product(tmp_path_factory.mktemp(mode), env, program, forks)
            if original:
                shutil.copytree(original.home, product.home)
                product.token = original.token
            stack.callback(product.close)
            return product

        yield make


@pytest.fixture
def new_product(request, tmp_path_factory, model):
    """Makes a product, not yet started, for a test that kills or configures its own."""
    with products(request, tmp_path_factory, model) as make:
        yield make


@pytest.fixture(scope="session")
def github(tmp_path_factory):
    with GitHubSite(tmp_path_factory.mktemp("github")) as site:
        yield site


@pytest.fixture(scope="session")
def linear_site():
    with LinearSite() as site:
        yield site


@pytest.fixture(scope="session")
def third_parties(mail_server, github, linear_site):
    return {"EMAIL_URL": mail_server.url, "GITHUB_URL": github.url, "LINEAR_API_URL": linear_site.url}


def shared(product):
    """Start and yield a server whose projects are removed after each file of tests."""
    _shared_servers.append(product.start())
    yield product
    _shared_servers.remove(product)


@pytest.fixture(scope="module", autouse=True)
def projects_are_removed():
    """A server looks at each project every few seconds, and a page asks what waits in each."""
    yield
    for product in _shared_servers:
        product.remove_projects()


@pytest.fixture(scope="session")
def embedded(request, tmp_path_factory, model_server, third_parties):
    """A running server that tests share. Each takes its own project."""
    with products(request, tmp_path_factory, model_server) as make:
        yield from shared(make("embedded", program=ADE, **third_parties))


@pytest.fixture(scope="session")
def team(request, tmp_path_factory, model_server, third_parties):
    with products(request, tmp_path_factory, model_server) as make:
        yield from shared(make("team", program=ADE, first_start=True, **third_parties))


@pytest.fixture(params=["embedded", "team"])
def product(request, model):
    """The shared server of each mode in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def cto(product):
    """A new project whose thread has had its opening turn."""
    return product.new_project().open()


@pytest.fixture
def chat(embedded, model):
    """A plain chat in a new project, on the `api` runtime."""
    return embedded.new_project().new_chat()


@pytest.fixture
def owner(db):
    return ensure_first_admin()


@pytest.fixture
def by_meaning(settings):
    """Search in this process uses the real embedding model."""
    settings.EMBEDDING_MODEL = str(embedding.FOLDER)


@pytest.fixture
def sandbox_works():
    if problem := sandbox_problem():
        pytest.skip(problem)


@pytest.fixture
def project(owner, tmp_path):
    """A project in this process's own database, for tests that need no server."""
    return add_project(make_repo(tmp_path / "shop"), owner)


@pytest.fixture
def thread(project, owner):
    """With no model configured, it has no opening turn."""
    return ensure_thread(admit(owner, project.id, Role.MEMBER))


@pytest.fixture
def converse(thread, owner):
    """Takes a message through the engine's services, as a worker would."""
    return functools.partial(take_turn, thread.id, owner)
