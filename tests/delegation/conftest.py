import pytest
from django.core.cache import cache

from adeproj.projects.github import client
from tests.delegation.desk import Desk
from tests.delegation.watched import Watched
from tests.support.github import PAGE, TOKEN
from tests.support.work import add_red_test


@pytest.fixture
def cto(embedded, model):
    cto = embedded.new_project()
    add_red_test(cto.root)
    return cto.open()


@pytest.fixture
def desk(project, owner):
    return Desk(project, owner)


@pytest.fixture
def repository(desk, github, settings, monkeypatch):
    cache.clear()
    settings.GITHUB_URL = github.url
    monkeypatch.setattr(client, "SECONDS_BETWEEN_WRITES", 0)
    monkeypatch.setattr(client, "PAGE_SIZE", PAGE)
    repository = github.new_repository().take(desk.root)
    assert TOKEN not in str(desk.call("work.setGitHubToken", token=TOKEN))
    return repository


@pytest.fixture
def proposed(desk, repository):
    lane, folder = desk.new_lane(bell="ring")
    assert desk.call("prs.createFromLane", lane, body="Rings.")["pullRequest"]["number"] == 1
    return lane, folder


@pytest.fixture
def watched(desk, repository, proposed):
    repository.collaborators |= {"ann": "write", "max": "maintain", "rita": "read", "lint[bot]": "write"}
    return Watched(desk, *proposed)
