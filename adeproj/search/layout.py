"""How the index is packed. A search reads a few rows as arrays, where a row for each occurrence would be thousands."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from adeproj.search.models import Index, Page, Postings

FORMAT = 3
PAGE_SIZE, BLOCK_SIZE = 2048, 16384
PASSAGE = np.dtype(
    {
        "names": ["kind", "asks", "length", "author", "minute", "back", "sitting", "language"],
        "formats": ["u1", "u1", "<u2", "<u4", "<i4", "<u4", "<u4", "u1"],
    }
)
"""`back` is the distance to the passage before it in its conversation, or 0. A removed passage is all zeros."""
POSTING = np.dtype([("number", "<u4"), ("count", "u1")])

Array = NDArray[Any]


def minute_of(moment: datetime) -> int:
    minutes = int((moment - datetime(1970, 1, 1, tzinfo=UTC)).total_seconds() // 60)
    return min(minutes, np.iinfo(np.int32).max)


def read_pages(index: Index) -> Array:
    pages = Page.objects.filter(index=index).order_by("number").values_list("packed", flat=True)
    return np.frombuffer(b"".join(pages), PASSAGE)


def read_postings(rows: QuerySet[Postings]) -> dict[str, Array]:
    blocks = defaultdict(list)
    for term, packed in rows.values_list("term", "packed"):
        blocks[bytes(term).decode()].append(packed)
    return {term: np.frombuffer(b"".join(packed), POSTING) for term, packed in blocks.items()}


def postings_of(index: Index, terms: Iterable[str]) -> QuerySet[Postings]:
    return Postings.objects.filter(index=index, term__in=[term.encode() for term in terms])
