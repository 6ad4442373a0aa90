import pytest

from tests.delegation.desk import Desk
from tests.support.work import add_red_test


@pytest.fixture
def cto(embedded, model):
    cto = embedded.new_project()
    add_red_test(cto.root)
    return cto.open()


@pytest.fixture
def desk(project, owner):
    return Desk(project, owner)
