"""A project's environment on a running server."""

from tests.support.product import Cto
from tests.support.repos import commit_files, make_repo
from tests.support.waiting import until


def repo_with(folder, files):
    root = make_repo(folder)
    commit_files(root, {"pyproject.toml": None} | files)
    return root


def add_project(product, root):
    return Cto(product, product.call("projects.add", {"root": str(root)})["id"], root)


def settled_environment(cto):
    """Its state, once neither the repository is being read nor a trial runs."""

    def settled():
        state = cto.call("work.getEnvironment")
        return not state["isDetecting"] and state["status"] != "trying" and state

    return until(settled, "the environment has settled", 180)


def accept(cto, **edits):
    """The state after the trial."""
    settled_environment(cto)
    cto.call("work.acceptEnvironment", edits)
    return settled_environment(cto)
