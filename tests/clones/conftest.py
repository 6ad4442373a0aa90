import os

import pytest

from adeproj.projects.services import add_project
from tests.support.clones import Workshop
from tests.support.repos import make_repo


@pytest.fixture(autouse=True)
def account(tmp_path, monkeypatch):
    """The home of the server's account, which is empty."""
    home = tmp_path / "account"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "PRE_COMMIT"))]:
        monkeypatch.delenv(name)
    return home


@pytest.fixture
def open_shop(sandbox_works, transactional_db, owner, tmp_path):
    """Adds a folder as a project. A check reads the database from a thread, so no transaction is held open."""
    return lambda root: Workshop(add_project(root, owner), owner, tmp_path)


@pytest.fixture
def shop(open_shop, tmp_path):
    return open_shop(make_repo(tmp_path / "shop"))
