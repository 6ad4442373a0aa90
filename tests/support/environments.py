"""A project's environment on a running server."""

from tests.support.product import Cto
from tests.support.repos import git, make_repo
from tests.support.waiting import until


def commit_files(root, files):
    """None deletes a file."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (root / name).unlink()
        else:
            (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-qm", "Change the shop")
    return git(root, "rev-parse", "HEAD")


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
