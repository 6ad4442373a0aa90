import pytest

from tests.delegation.desk import Desk


@pytest.fixture
def desk(project, owner):
    return Desk(project, owner)
