"""Operations on a project's workspace, with renewed tokens, retries, paging and a short cache."""

import time
from collections.abc import Iterable
from typing import TypeVar
from uuid import UUID

from django.core.cache import cache
from django.db.models import F
from pydantic import ValidationError

from adeproj.core.wire import Json, Wire
from adeproj.projects.topics import announce_project
from adeproj.walls.audit import digest
from linear import credentials
from linear.api import http
from linear.api.errors import LinearError, NotAccepted, RateLimited, Refused, Unreachable
from linear.api.shapes import Issue, Outcome, Page
from linear.models import Credential

T = TypeVar("T", bound=Wire)
TRIES, FIRST_PAUSE, LONGEST_WAIT = 3, 0.25, 5
CACHE_SECONDS, REMEMBERED_SECONDS = 20, 3600
PAGE_SIZE = 50  # with their labels, more issues would come near Linear's limit on a query's complexity
MOST_ITEMS = 10_000


class Linear:
    def __init__(self, project_id: UUID, *, fresh: bool = False) -> None:
        self.credential = credentials.of_project(project_id)
        self.warnings: list[str] = []
        """Errors that came with an answer, which may therefore lack something."""
        self.fresh = fresh
        """It reads past the cache."""

    def read(self, document: str, shape: type[T], **variables: object) -> T:
        key = self._key(self.credential.revision, document, variables)
        if not self.fresh and (data := cache.get(key)):
            return shape.model_validate(data)
        envelope = self._execute(document, variables)
        reply = _parsed(envelope, shape)
        self.warnings += [each for each in dict.fromkeys(map(str, envelope.errors)) if each not in self.warnings]
        if not envelope.errors:
            cache.set(key, envelope.data, CACHE_SECONDS)
        return reply

    def page(self, document: str, shape: type[T], first: int, after: str | None = None, **variables: object) -> Page[T]:
        """Of any size: it is put together from as many of Linear's as that takes."""
        nodes: list[T] = []
        while True:
            size = min(first - len(nodes), PAGE_SIZE)
            page = self.read(document, Page[shape], first=size, after=after, **variables)  # type: ignore[valid-type]
            nodes += page.nodes
            if len(nodes) >= first or not page.page_info.has_next_page:
                return page.model_copy(update={"nodes": nodes})
            if not page.nodes or page.page_info.end_cursor in (None, after):
                raise LinearError("Linear says that there is more, but its pages do not move on.")
            after = page.page_info.end_cursor

    def every(self, document: str, shape: type[T], **variables: object) -> list[T]:
        page = self.page(document, shape, MOST_ITEMS, None, **variables)
        if page.page_info.has_next_page:
            self.warnings.append(f"Only the first {MOST_ITEMS:,} are given.")
        return page.nodes

    def write(self, document: str, **variables: object) -> None:
        """It is tried again after a failure, so it must be one that has the same effect twice as once."""
        try:
            if not _parsed(self._execute(document, variables), Outcome).success:
                raise Refused("Linear did not make the change, and gave no reason.")
        finally:
            self._outdate_cache()

    def take_note_of(self, issues: Iterable[Issue]) -> None:
        """One that has changed in Linear may be in any cached list, or missing from it."""
        now = {issue.id: issue.updated_at for issue in issues}
        before = cache.get(key := self._key("seen"), {})
        if any(name in before and before[name] < moment for name, moment in now.items()):
            self._outdate_cache()
        kept = before | {name: max(moment, before.get(name, moment)) for name, moment in now.items()}
        cache.set(key, kept if len(kept) < MOST_ITEMS else now, REMEMBERED_SECONDS)

    def _outdate_cache(self) -> None:
        """In every process."""
        row = Credential.objects.filter(pk=self.credential.pk)
        row.update(revision=F("revision") + 1)
        self.credential.revision = row.values_list("revision", flat=True).first() or 0
        announce_project(self.credential.project_id)

    def _execute(self, document: str, variables: Json) -> http.Envelope:
        failures: list[LinearError] = []
        while len(failures) < TRIES:
            try:
                time.sleep(self._wait_before(document, len(failures)))
                return self._send(document, variables)
            except LinearError as error:
                failures.append(error)
                if isinstance(error, RateLimited):
                    limit = self._key("limit", document if error.one_operation else "")
                    cache.set(limit, time.time() + error.seconds, error.seconds + 1)
                if not _may_pass(error):
                    break
        if unclear := next((each for each in failures if not isinstance(each, Refused)), None):
            raise unclear if document.startswith("mutation") else failures[-1]
        raise failures[-1]

    def _wait_before(self, document: str, failures: int) -> float:
        own, common = (float(cache.get(self._key("limit", name), 0)) - time.time() for name in (document, ""))
        if (limited := max(own, common)) > LONGEST_WAIT:
            raise RateLimited(limited, one_operation=own > common)
        return max(limited, failures * failures * FIRST_PAUSE)

    def _send(self, document: str, variables: Json) -> http.Envelope:
        can_renew = bool(self.credential.sealed_refresh_token)
        if not (can_renew and credentials.is_about_to_expire(self.credential)):
            try:
                return http.execute(credentials.authorization_of(self.credential), document, variables)
            except NotAccepted:
                if not can_renew:
                    raise
        self.credential = credentials.renewed(self.credential)
        return http.execute(credentials.authorization_of(self.credential), document, variables)

    def _key(self, *parts: object) -> str:
        return f"linear:{self.credential.pk}:{digest(parts)}"


def _may_pass(error: LinearError) -> bool:
    if isinstance(error, RateLimited):
        return error.seconds <= LONGEST_WAIT
    return isinstance(error, Unreachable) or not isinstance(error, Refused)


def _parsed(envelope: http.Envelope, shape: type[T]) -> T:
    try:
        return shape.model_validate(envelope.data)
    except ValidationError:
        raise envelope.failure() from None
