"""The mounts that let git change a checkout, for an agent and for the server alike."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from adeproj.sandbox.confinement import CannotConfine
from adeproj.sandbox.filesystem.mounts import Mounts
from adeproj.sandbox.git.repository import Repository

_POINTER = Path(__file__).with_name("lane_commondir")
_SHARED = ("HEAD", "config", "hooks", "info", "logs", "modules", "objects", "refs", "shallow", "worktrees")
_LINKS_THAT_A_LOCK_FOLLOWS = 5


def open_for_writing(
    mounts: Mounts, repository: Repository | None, kept: Iterable[Path], *, lanes_own: tuple[str, ...] = ()
) -> list[Path]:
    """Return the paths that it pinned. One that is missing is made, as a folder.

    `lanes_own` names the parts of the repository for which git is shown a lane's own copy.
    """
    modes = (repository.write_access() if repository else {}) | dict.fromkeys(kept, False)
    for path, writable in modes.items():
        if not without_links(path).exists():
            path.mkdir(parents=True, exist_ok=True)
        mounts.pin(path, writable=writable)
    if repository and repository.only_branches:
        _stand_in_for_common(mounts, repository, lanes_own)
    return list(modes)


def without_links(path: Path) -> Path:
    if path.resolve() != path:
        raise CannotConfine(
            f"{path} is reached through a symbolic link, which the sandbox can't keep an agent from replacing. "
            "Put the real file or folder in the link's place."
        )
    return path


def _stand_in_for_common(mounts: Mounts, repository: Repository, lanes_own: tuple[str, ...]) -> None:
    """A rebase locks `packed-refs`, which a lane can't write beside. So git is shown a folder of links to the real one.

    A lock follows only so many links, so at the end of a longer chain it stays in this folder.
    """
    chain = ["packed-refs", *(f"packed-refs-{step}" for step in range(1, _LINKS_THAT_A_LOCK_FOLLOWS + 1))]
    links = {name: Path(following) for name, following in pairwise(chain)}
    links |= {chain[-1]: repository.common / chain[0]} | {name: repository.common / name for name in _SHARED}
    links |= {name: repository.lanes_folder / name for name in lanes_own}
    # With its draft's name taken, `git gc` can't pack a branch into a file that goes with the sandbox.
    mounts.make(Path(_POINTER.read_text().strip()), links=links, folders=(f"{chain[-1]}.new",))
    mounts.bind(_POINTER, repository.own / "commondir")
