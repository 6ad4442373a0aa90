import pytest

from tests.environments.registries import Registry


@pytest.fixture(scope="module")
def registry():
    with Registry() as registry:
        yield registry


@pytest.fixture
def cto(embedded, model, sandbox_works):
    return embedded.new_project().open()
