"""Reading many blobs with few git processes, and without holding them all in memory."""

from collections.abc import Iterable
from functools import cached_property
from io import BytesIO
from pathlib import Path

from adeproj.projects.git import GitError, git_bytes, join_fields, split_fields

BYTES_AT_ONCE = 2**24


class Blobs:
    """It is quickest if the blobs are read in the order in which they were named."""

    def __init__(self, repository: Path, object_ids: Iterable[str], *, largest: int) -> None:
        self._repository = repository
        self._order = list(dict.fromkeys(object_ids))
        self._places = {object_id: place for place, object_id in enumerate(self._order)}
        self._largest = largest
        self._loaded: dict[str, bytes] = {}

    def read(self, object_id: str) -> bytes | None:
        """Return one of the named blobs, or None if it is too large."""
        if self._sizes.get(object_id, 0) > self._largest:
            return None
        if object_id not in self._loaded:
            # A blob that comes up again has an earlier place, and must not push out those that come next.
            is_ahead = self._places[object_id] >= self._places.get(next(iter(self._loaded), ""), 0)
            loaded = self._load(self._batch_from(object_id) if is_ahead else [object_id])
            if object_id not in loaded:
                raise GitError(f"The object {object_id} is missing or damaged. `git fsck` says more.")
            self._loaded = loaded if is_ahead else self._loaded
            return loaded[object_id]
        return self._loaded[object_id]

    @cached_property
    def _sizes(self) -> dict[str, int]:
        rows = (line.split(" ") for line in split_fields(self._ask("--batch-check", self._order), "\n"))
        return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}

    def _batch_from(self, first: str) -> list[str]:
        batch = []
        total = 0
        for object_id in self._order[self._places[first] :]:
            if (size := self._sizes.get(object_id, 0)) <= self._largest:
                batch.append(object_id)
                total += size
            if total > BYTES_AT_ONCE:
                break
        return batch

    def _load(self, object_ids: list[str]) -> dict[str, bytes]:
        output = BytesIO(self._ask("--batch", object_ids))
        found = {}
        while header := output.readline().decode().split():
            if len(header) == 3:  # a missing object has no size
                content = output.read(int(header[2]) + 1)[:-1]
                if header[1] == "blob":
                    found[header[0]] = content
        return found

    def _ask(self, option: str, object_ids: list[str]) -> bytes:
        return git_bytes(self._repository, "cat-file", option, "--buffer", stdin=join_fields(object_ids, "\n"))
