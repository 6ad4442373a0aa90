import pytest

from tests.support.work import add_red_test


@pytest.fixture
def cto(embedded, model):
    cto = embedded.new_project()
    add_red_test(cto.root)
    return cto.open()
