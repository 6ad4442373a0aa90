"""An index of single lines, for the tests of search."""

from datetime import UTC, datetime, timedelta

from adeproj.search import rebuilding
from adeproj.search.index import Document
from adeproj.search.meaning import vectors
from adeproj.search.query import Query, search

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def line(text, minutes=0, **fields):
    return Document(
        **{"kind": "line", "key": text[:200], "text": text, "at": START + timedelta(minutes=minutes)} | fields
    )


def build(*texts):
    rebuilding.rebuild("test", [[line(each) if isinstance(each, str) else each for each in texts]])


def found(text, **options):
    query = Query(**{"text": text, "limit": 10, "weights": {"line": 1}} | options)
    return [hit.passage.key for hit in search("test", query).hits]


def embed_all():
    """Do in this process what a worker does in the background."""
    while vectors.embed_some():
        pass
