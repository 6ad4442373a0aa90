"""Which hooks the user's own git would run in a checkout, and where a sandbox finds them."""

import os
from pathlib import Path

from adeproj.sandbox.git.repository import Repository
from adeproj.sandbox.git.settings import GitSettings

HOOKS_PATH = "core.hookspath"
_NAMES = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"),
    *("commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "pre-receive", "update"),
    *("proc-receive", "post-receive", "post-update", "reference-transaction", "push-to-checkout", "pre-auto-gc"),
    *("post-rewrite", "sendemail-validate", "fsmonitor-watchman", "post-index-change", "p4-changelist"),
    *("p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)
_OF_HUSKY = ("h", "husky.sh")


def folder_of(repository: Repository, settings: GitSettings) -> Path:
    """Return the folder of the hooks. One in the project's work tree is relative, so each checkout runs its own."""
    named = settings.path(HOOKS_PATH) or Path(settings.values.get(HOOKS_PATH) or repository.common / "hooks")
    folder = Path(os.path.normpath(repository.project / named))
    return folder.relative_to(repository.project) if _is_in_work_tree(repository, folder) else folder


def needed_in(folder: Path) -> list[str]:
    """Return the names in a folder of hooks that git and husky use. Any other file there may be a secret."""
    husky = _OF_HUSKY if folder.name == "_" else ("_/husky.sh", "_/.gitignore")  # from version 9 on, and before
    return [*_NAMES, ".gitignore", *husky]


def outside_paths(repository: Repository, settings: GitSettings) -> list[Path]:
    """Return the folder of the hooks and what they link to, which a sandbox has to show."""
    folder = folder_of(repository, settings)
    if not folder.is_absolute() or HOOKS_PATH in settings.untrusted or folder.is_relative_to("/dev"):
        return []
    return [folder, *(_target_of(hook) for hook in _hooks_in(folder) if hook.is_symlink())]


def for_lane(repository: Repository) -> dict[str, bytes | Path]:
    """Return the repository's hooks by name: a script as its text, and anything else as the path to link to."""
    hooks: dict[str, bytes | Path] = {}
    for hook in _hooks_in(repository.common / "hooks"):
        if hook.is_symlink():
            target = _target_of(hook)
            if _is_in_work_tree(repository, target):
                target = repository.checkout / target.relative_to(repository.project)
            hooks[hook.name] = target
        else:
            hooks[hook.name] = hook.read_bytes() if hook.is_file() and os.access(hook, os.X_OK) else hook
    return hooks


def _target_of(link: Path) -> Path:
    return Path(os.path.normpath(link.parent / link.readlink()))


def _is_in_work_tree(repository: Repository, path: Path) -> bool:
    return repository.is_in_project(path) and not path.is_relative_to(repository.common)


def _hooks_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!.]*") if path.suffix != ".sample")
