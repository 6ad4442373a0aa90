"""The diffs of a lane that people read, and the ids by which a page asks for their lines."""

import hashlib
import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal

from django.core import signing
from django.core.cache import cache

from adeproj.core.errors import InvalidArgument, NotFound
from adeproj.environments.hidden_files import hidden_in
from adeproj.projects.git import commit_of, is_ancestor, patches
from adeproj.projects.lanes import reading, stacks
from adeproj.projects.lanes.reading import ChangedFile
from adeproj.projects.models import Lane
from cto.delegation.models import Verification
from cto.delegation.review import replaying

MOST_UNTRACKED = 100
_HASH = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Comparison:
    """What one diff compares."""

    kind: Literal["committed", "since_review", "uncommitted", "stored"]
    commit: str
    """The lane's. It is empty in a repository that has no commit yet."""
    base: str = ""
    """The commit after which the lane's own work begins."""
    reviewed_commit: str = ""
    reviewed_base: str = ""
    version: str = ""
    """A digest of the uncommitted files, or the id of the proof that holds a stored diff."""

    def id_in(self, lane: Lane) -> str:
        """Return its id. That is signed, or a viewer could name any commit, such as a stash that holds credentials."""
        return _signer(lane).sign_object(astuple(self))

    @classmethod
    def named(cls, lane: Lane, diff_id: str) -> "Comparison":
        try:
            return cls(*_signer(lane).unsign_object(diff_id))
        except signing.BadSignature:
            raise InvalidArgument("That diffId is not one of this lane's. lanes.listChanges gives them.") from None

    def replay_in(self, lane: Lane) -> replaying.Replay:
        return replaying.replay(root_of(lane), self.reviewed_commit, since=self.reviewed_base, onto=self.base)


def root_of(lane: Lane) -> Path:
    return Path(lane.project.root)


def base_of(lane: Lane, commit: str) -> str:
    """Return the commit after which a landing of this one would begin."""
    tip = reading.tip_of(root_of(lane), stacks.target_of(lane))
    is_ahead = tip and commit != reading.landed_commit_of(lane)
    return stacks.start_of(lane, commit, tip) if is_ahead else reading.fork_point(lane, commit)


def committed(lane: Lane, commit: str) -> Comparison:
    return Comparison("committed", commit, base_of(lane, commit))


def at_commit(lane: Lane, name: str | None) -> Comparison:
    """Return the lane's whole diff as it was at one of its commits, or else as it is now."""
    head = reading.head_of(lane)
    if name is None:
        return committed(lane, head)
    commit = commit_of(root_of(lane), name) if _HASH.fullmatch(name) else ""
    if commit and is_ancestor(root_of(lane), commit, head):
        return committed(lane, commit)
    proofs = Verification.objects.filter(delegation__lane=lane, live=False, commit=commit)
    if commit and (proof := proofs.only("base").last()):
        return Comparison("committed", commit, proof.base)  # it has been rebased or amended since
    raise InvalidArgument(f"{name!r} is not the hash of one of this lane's commits.")


def uncommitted(lane: Lane, head: str) -> tuple[Comparison, list[ChangedFile]]:
    """Return the diff from a commit to the lane's folder, with its files, since only they tell whether it changed."""
    files = reading.versions_changed(lane.folder, head or "--cached", without=credentials_in(lane))
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    return Comparison("uncommitted", head, version=digest), files


def stored(lane: Lane) -> Comparison | None:
    """Return the diff that the lane's last proof holds."""
    proofs = Verification.objects.filter(delegation__lane=lane, live=False, diff__has_key="files")
    proof = proofs.only("commit", "base").last()
    return Comparison("stored", proof.commit, proof.base, version=str(proof.pk)) if proof else None


def stored_diff(comparison: Comparison) -> reading.Diff:
    if proof := Verification.objects.filter(pk=comparison.version).only("diff").first():
        return reading.Diff.parse(proof.diff)
    raise NotFound("The proof that held this diff is gone.")


def files_of(lane: Lane, comparison: Comparison) -> list[ChangedFile]:
    match comparison.kind:
        case "committed":
            return reading.versions_changed(root_of(lane), comparison.base, comparison.commit, renames=True)
        case "since_review":
            return _files_since_review(lane, comparison)
        case "uncommitted":
            return uncommitted(lane, comparison.commit)[1]
        case "stored":
            diff = stored_diff(comparison)
            statuses = patches.statuses_in(diff.patch)
            versions = {"before": comparison.base, "after": comparison.commit}
            return [
                ChangedFile(**dict(file), **versions, status=statuses.get(file.path, "modified")) for file in diff.files
            ]


def renamed_in(lane: Lane, comparison: Comparison) -> list[ChangedFile]:
    """Return the files that a diff lists as renamed. That takes the whole diff, so it is kept for the next read."""
    if comparison.kind not in ("committed", "since_review"):
        return []
    key = f"renamed:{lane.pk}:{hashlib.sha256(repr(comparison).encode()).hexdigest()}"
    renamed: list[ChangedFile] | None = cache.get(key)
    if renamed is None:
        renamed = [file for file in files_of(lane, comparison) if file.renamed_from]
        cache.set(key, renamed, replaying.KEPT_SECONDS)
    return renamed


def credentials_in(lane: Lane) -> list[str]:
    """Return the credential files that git would show, because they are staged or marked with `git add -N`."""
    credentials = reading.new_credentials_in(lane.folder, hidden_in(lane.folder))
    return [change.path for change in credentials if change.state != "??"]


def untracked_in(lane: Lane) -> list[str]:
    return [change.path for change in reading.changes_in(lane.folder) if change.state == "??"][:MOST_UNTRACKED]


def _files_since_review(lane: Lane, comparison: Comparison) -> list[ChangedFile]:
    """A file in which the reviewed work conflicts with the new base has the lane's whole change."""
    root = root_of(lane)
    replay = comparison.replay_in(lane)
    # Beside a conflict, git could take a file with conflict markers for another's old version.
    files = reading.versions_changed(root, replay.tree, comparison.commit, renames=not replay.conflicts)
    if not replay.conflicts:
        return files
    whole = reading.versions_changed(root, comparison.base, comparison.commit)
    kept = [file for file in files if file.path not in replay.conflicts]
    return sorted([*kept, *(file for file in whole if file.path in replay.conflicts)], key=lambda file: file.path)


def _signer(lane: Lane) -> signing.Signer:
    return signing.Signer(salt=f"diff of {lane.pk}")
