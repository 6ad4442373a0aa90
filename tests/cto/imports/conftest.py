import pytest

from adeproj.accounts.roles import Role
from adeproj.projects.access import Member


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """No test may see the real sessions or settings of whoever runs it."""
    home = tmp_path / "home"
    folders = {"HOME": "", "CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "ADE_HOME": "state"}
    for variable, name in folders.items():
        (home / name).mkdir()
        monkeypatch.setenv(variable, str(home / name))
    for variable in ("ADE_TOKEN", "ADE_RPC_SOCKET", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    return home


@pytest.fixture
def member(owner, project):
    return Member(owner, project, Role.OWNER)
