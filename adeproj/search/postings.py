"""Writing the packed rows of an index. Whoever writes holds the lock on the index's row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from uuid import uuid4

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from adeproj.core.db.steps import batches
from adeproj.search import layout
from adeproj.search.layout import BLOCK_SIZE, PAGE_SIZE, PASSAGE, POSTING, Array
from adeproj.search.models import Index, Page, Postings
from adeproj.search.text import languages
from adeproj.search.text.terms import terms_in

Key = tuple[str, int]
"""A term and a block."""
TERMS_AT_ONCE = 1000
_UPSERT = (
    "INSERT INTO search_postings (index_id, term, block, packed) VALUES {rows} "
    "ON CONFLICT (index_id, term, block) DO UPDATE SET packed = excluded.packed"
)


def terms_of(text: str, language: str) -> list[str]:
    return [*terms_in(text), *(stem for _, _, stem in languages.located_stems(text, language))]


def of_texts(texts: Iterable[tuple[int, str, str]]) -> tuple[dict[Key, bytes], dict[int, int]]:
    """Take each passage's number, text and language. Return their packed postings, and how many terms each has."""
    found: dict[Key, bytearray] = defaultdict(bytearray)
    lengths = {}
    for number, text, language in texts:
        terms = terms_of(text, language)
        lengths[number] = sum(not languages.language_in(term) for term in terms)
        packed_number = number.to_bytes(4, "little")
        for term, count in Counter(terms).items():
            packed = found[term, number // BLOCK_SIZE]
            packed += packed_number
            packed.append(min(count, 255))
    return {key: bytes(packed) for key, packed in found.items()}, lengths


def unpacked(packed: bytes) -> Array:
    return np.frombuffer(packed, POSTING)


def stored(index: Index, keys: Iterable[Key]) -> dict[Key, bytes]:
    return {
        (bytes(term).decode(), block): bytes(packed)
        for rows in _rows_of(index, keys)
        for term, block, packed in rows.values_list("term", "block", "packed")
    }


def save(index: Index, changed: dict[Key, bytes]) -> None:
    """Store postings. A term that nothing holds any more is deleted, since it may be a word that was forgotten."""
    for emptied in _rows_of(index, [key for key, packed in changed.items() if not packed]):
        emptied.delete()
    rows = ((index.pk, term.encode(), block, packed) for (term, block), packed in changed.items() if packed)
    with connection.cursor() as cursor:  # making a model of each row would double the time of an import
        for batch in batches(rows):
            statement = _UPSERT.format(rows=", ".join(["(%s, %s, %s, %s)"] * len(batch)))
            cursor.execute(statement, [value for row in batch for value in row])


def save_records(index: Index, records: dict[int, tuple[int, ...]]) -> None:
    by_page = defaultdict(list)
    for number in records:
        by_page[number // PAGE_SIZE].append(number)
    for page_number, numbers in by_page.items():
        page = Page.objects.get_or_create(index=index, number=page_number)[0]
        array = np.zeros(min(PAGE_SIZE, index.size - page_number * PAGE_SIZE), PASSAGE)
        before = np.frombuffer(page.packed, PASSAGE)
        array[: len(before)] = before
        array[[number % PAGE_SIZE for number in numbers]] = [records[number] for number in numbers]
        page.packed = array.tobytes()
        page.save(update_fields=("packed",))
    if records:
        index.version = uuid4()
        index.save(update_fields=("version",))


def _rows_of(index: Index, keys: Iterable[Key]) -> Iterator[QuerySet[Postings]]:
    terms_by_block = defaultdict(list)
    for term, block in keys:
        terms_by_block[block].append(term)
    for block, terms in terms_by_block.items():
        for batch in batches(terms, rows=TERMS_AT_ONCE):
            yield layout.postings_of(index, batch).filter(block=block)
