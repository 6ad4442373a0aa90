"""One list of a digest, and the lines in it."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Model, QuerySet

from adeproj.core.text import shorten
from adeproj.core.wire import Timestamp, Wire

Row = TypeVar("Row", bound=Model)
MOST_ITEMS = 8


class DigestItem(Wire):
    title: str
    detail: str
    at: Timestamp
    url: str
    """A path on this server."""

    @classmethod
    def of(cls, title: str, detail: str, at: datetime | None, url: str) -> "DigestItem":
        assert at
        return cls(title=shorten(title, 200), detail=shorten(detail, 200), at=at, url=url)


class DigestList(Wire):
    items: list[DigestItem]
    """The latest, newest first."""
    total: int


def latest(rows: QuerySet[Row], by: str, describe: Callable[[Row], DigestItem]) -> DigestList:
    return DigestList(items=[*map(describe, rows.order_by(f"-{by}")[:MOST_ITEMS])], total=rows.count())


def merged(*lists: DigestList) -> DigestList:
    items = sorted((item for each in lists for item in each.items), key=lambda item: item.at, reverse=True)
    return DigestList(items=items[:MOST_ITEMS], total=sum(each.total for each in lists))


def page_url(page: str, project_id: UUID, **place: Any) -> str:
    return f"/{page}?{urlencode({'project': project_id, **place})}"
