import pytest

from linear import client
from tests.delegation.desk import Desk
from tests.support.work import add_red_test


@pytest.fixture
def workspace(linear_site):
    workspace = linear_site.new_workspace()
    workspace.add_issue("Mend the total", description="It is off by two.")
    return workspace


@pytest.fixture
def unconnected(project, owner, linear_site, settings, monkeypatch):
    settings.LINEAR_API_URL = linear_site.url
    monkeypatch.setattr(client, "FIRST_PAUSE", 0)
    return Desk(project, owner)


@pytest.fixture
def desk(unconnected, workspace):
    unconnected.call("cto.setLinearToken", token=workspace.key)
    return unconnected


@pytest.fixture
def cto(embedded, model, workspace):
    cto = embedded.new_project()
    add_red_test(cto.root)
    cto.call("cto.setLinearToken", {"token": workspace.key})
    return cto.open()
