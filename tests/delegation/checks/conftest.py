import pytest

from adeproj.sandbox.probe import sandbox_problem
from tests.delegation.checks.shop import Shop


@pytest.fixture
def shop(tmp_path):
    if problem := sandbox_problem():
        pytest.skip(problem)
    return Shop(tmp_path)
