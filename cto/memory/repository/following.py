"""Reading what is new in a project's checked-out branch, in the background and in steps that can be made again."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice
from pathlib import Path
from uuid import UUID

from celery import shared_task
from django.db.models import F
from django.db.models.functions import Greatest

from adeproj.core.background import jobs
from adeproj.core.db.steps import batches, step
from adeproj.core.masking.patterns import mask
from adeproj.environments.provisions import provision_of
from adeproj.projects.git import GitError, commit_of, is_ancestor
from adeproj.projects.git.fingerprints import fingerprint_of
from adeproj.projects.models import Project
from adeproj.search import index
from cto import seats
from cto.memory.forgetting.phrases import ForgottenWords
from cto.memory.repository import commits, documents
from cto.memory.search import indexing
from cto.memory.search.reindex import ensure_index
from cto.models import RepositoryReading, RepositoryText, Seat

logger = logging.getLogger(__name__)

COMMITS_AT_ONCE = 1000
AFTER_A_FAILURE = timedelta(minutes=5)


def follow_changes() -> None:
    """Make a reading due for each project whose checkout has changed. No git runs."""
    known = {
        key: (mark, due) for key, mark, due in RepositoryReading.objects.values_list("pk", "fingerprint", "due_at")
    }
    for key, root in Project.objects.filter(memberships__isnull=False).distinct().values_list("pk", "root"):
        fingerprint, due_at = known.get(key, ("", None))
        if not due_at and fingerprint_of(root) not in (None, fingerprint):
            RepositoryReading.objects.get_or_create(seat=seats.seat_of(key))
            jobs.make_due(RepositoryReading, key)


def pending_in(seat: Seat) -> int:
    """Return how many commits and documents are yet to be read. Until they have been counted, that is 1."""
    reading = RepositoryReading.objects.filter(seat=seat).defer("blobs").first() or RepositoryReading()
    is_behind = not reading.has_failed and fingerprint_of(seat.project.root) not in (None, reading.fingerprint)
    return max(reading.left, 1) if is_behind else 0


@shared_task(name=RepositoryReading.task)
def read_repository(key: str) -> None:
    jobs.run(RepositoryReading, UUID(key), _read)


def _read(project_id: UUID, claim: jobs.Claim) -> timedelta | None:
    seat = seats.seat_of(project_id)
    reading, root = RepositoryReading.objects.get(seat=seat), Path(seat.project.root)
    fingerprint = fingerprint_of(seat.project.root)  # first, so that a change meanwhile leads to another reading
    try:
        if (tip := commit_of(root, "HEAD")) not in ("", reading.tip):
            ensure_index(project_id)
            _read_up_to(tip, seat, reading, claim)
    except jobs.ClaimLost:
        raise
    except Exception as error:
        logger.warning(
            "Memory could not read project %s. %s", project_id, error, exc_info=not isinstance(error, GitError)
        )
        claim.row.update(has_failed=True)
        return AFTER_A_FAILURE
    claim.row.update(fingerprint=fingerprint or "", tip=tip, left=0, has_failed=False)
    return None


def _read_up_to(tip: str, seat: Seat, reading: RepositoryReading, claim: jobs.Claim) -> None:
    root, secrets = Path(seat.project.root), provision_of(seat.pk).mask

    def masked(text: str) -> str:
        return mask(secrets.apply(text))

    hashes = _unread_commits(tip, seat, reading, claim)
    files = documents.documents_at(root, tip)
    blobs = {file.digest: file.blob for file in files if reading.blobs.get(file.digest) == file.blob}
    changed = [file for file in files if file.digest not in blobs]
    claim.row.update(blobs=blobs, left=len(hashes) + len(changed))
    for batch in batches(hashes, rows=COMMITS_AT_ONCE):
        with index.in_bulk(indexing.scope_of(seat.pk)):
            _add(seat, commits.read_commits(root, batch, masked), claim)
        claim.row.update(left=Greatest(F("left") - len(batch), 0))
    stored = RepositoryText.objects.filter(seat=seat).exclude(file_digest="")
    held = set(stored.order_by().values_list("file_digest", flat=True).distinct())
    for digest in held - {file.digest for file in files}:
        indexing.delete(seat, stored.filter(file_digest=digest))
    for file in changed:
        before = dict(stored.filter(file_digest=file.digest).values_list("key", "path"))
        room = max(documents.MOST_PASSAGES - stored.count() + len(before), 0)
        passages = list(islice(documents.read_document(root, tip, file, masked), room))
        for each in passages if before else ():
            each.path = next(iter(before.values()))  # words of it may have been forgotten
        _delete(seat, before.keys() - {each.key for each in passages})
        _add(seat, passages, claim)
        blobs[file.digest] = file.blob
        claim.row.update(blobs=blobs, left=Greatest(F("left") - 1, 0))


def _unread_commits(tip: str, seat: Seat, reading: RepositoryReading, claim: jobs.Claim) -> list[str]:
    """Return the commits to read, and drop those that no branch has any more."""
    root = Path(seat.project.root)
    went_forward = bool(reading.tip) and is_ancestor(root, reading.tip, tip)
    hashes = commits.newest_commits(root, tip, after=reading.tip if went_forward else "")
    strays = set(reading.strays) - set(hashes)
    if not went_forward:  # another branch, or a rewritten history
        known = set(RepositoryText.objects.filter(seat=seat, file_digest="").values_list("key", flat=True))
        strays = known - commits.commits_of(root, tip) if known else set()
        hashes = [each for each in hashes if each not in known]
    kept = strays & commits.kept_commits(root) if strays else set()
    _delete(seat, strays - kept)
    claim.row.update(strays=sorted(kept))
    return hashes


def _add(seat: Seat, rows: Iterable[RepositoryText], claim: jobs.Claim) -> None:
    """Store those that are new, unless words of the same text were forgotten."""
    for batch in batches({row.key: row for row in rows}.values(), lambda row: len(row.text)):
        for row in batch:
            row.seat = seat
            row.author = mask(row.author)[:200]
        with step():
            seats.lock_seat(seat.pk)
            with claim.holding():
                same = RepositoryText.objects.filter(seat=seat, key__in=[row.key for row in batch])
                known = set(same.values_list("key", flat=True))
                forgotten = set(claim.row.values_list("forgotten", flat=True).get())
                new = [row for row in batch if row.key not in known and documents.wording_of(row) not in forgotten]
                words = ForgottenWords(seat)  # only now, since a text is known again by its words as they are written
                for row in new:
                    row.text, author, row.path = words.scrubbed([row.text, row.author, row.path])
                    row.author = author[:200]
                indexing.put(seat, RepositoryText.objects.bulk_create(new))


def _delete(seat: Seat, keys: Iterable[str]) -> None:
    for batch in batches(keys):
        indexing.delete(seat, RepositoryText.objects.filter(seat=seat, key__in=batch))
