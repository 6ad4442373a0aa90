import pytest

from cto.scan import run_project_scan
from tests.support.repos import git

CASE = "import unittest\nclass TestTotal(unittest.TestCase): ..."


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"test_total.py": CASE}, "python3 -m unittest"),
        ({"tests/test_total.py": CASE}, "python3 -m unittest discover -s tests"),
        ({"shop/tests.py": CASE, "manage.py": ""}, "python3 manage.py test"),
        ({"test_total.py": CASE, "requirements.txt": "pytest"}, "pytest"),
        ({"test_total.py": CASE, "Makefile": "test:\n\ttrue"}, "make test"),
    ],
)
def test_the_suggested_test_command_fits_the_tests(project, files, command):
    root = project.lanes.get().folder
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    git(root, "add", ".")
    assert run_project_scan(project.pk).suggested_test_command == command
