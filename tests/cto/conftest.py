import pytest

from adeproj.commands.dispatch import dispatch


@pytest.fixture
def call(project, owner):
    """Runs a command in this process, as the project's owner. A refusal gives its message."""

    def call(action, **args):
        reply = dispatch(owner, action, {"args": args, "projectId": str(project.id)}).body
        return reply["result"] if reply["ok"] else reply["error"]["message"]

    return call
