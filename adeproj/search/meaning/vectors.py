"""Giving passages their vectors, in the background and in the order of their numbers.

A vector is a column of its passage, so whatever erases the words erases it too.
"""

import uuid

import numpy as np
from django.db.models import F, Q, QuerySet

from adeproj.core.db import locks
from adeproj.core.db.steps import step
from adeproj.search.layout import FORMAT, Array
from adeproj.search.meaning.encoder import Encoder
from adeproj.search.meaning.loading import loader
from adeproj.search.models import Index, Passage
from adeproj.search.rebuilding import RETIRED

AT_ONCE = 64


def embed_some() -> bool:
    """Do one step for each index that is behind, so that none waits for a large one. Tell whether there was any."""
    indexes = Index.objects.filter(format=FORMAT, size__gt=0).exclude(scope__startswith=RETIRED)
    if loader().status().state == "off" or (loader().status().state == "absent" and not indexes.exists()):
        return False
    if not (encoder := loader().encoder()):
        return False
    has_worked = False
    for key in list(indexes.filter(~Q(embedded_by=encoder.digest) | Q(embedded__lt=F("size"))).values_list("pk")):
        with locks.exclusive(f"vectors:{key[0]}", wait=False) as is_mine:
            if is_mine:
                _embed_next(Index.objects.filter(pk=key[0]), encoder)
                has_worked = True
    return has_worked


def pending_in(scope: str) -> int:
    """Return how many passages wait for their vectors. None do if no model can be had."""
    encoder = loader().encoder()
    if loader().status().state in ("off", "unavailable") or not (index := Index.objects.filter(scope=scope).first()):
        return 0
    first = index.embedded if encoder and encoder.digest == index.embedded_by else 0
    return Passage.objects.filter(index=index, number__gte=first).count() if first < index.size else 0


def pack(vector: Array) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes())


def _embed_next(row: QuerySet[Index], encoder: Encoder) -> None:
    row.exclude(embedded_by=encoder.digest).update(embedded_by=encoder.digest, embedded=0, vectors_version=uuid.uuid4())
    if not (index := row.first()):
        return
    due = Passage.objects.filter(index=index, number__gte=index.embedded, number__lt=index.size)
    passages = list(due.order_by("number").values_list("pk", "number", "text")[:AT_ONCE])
    vectors = {key: pack(encoder.encode(text)) for key, _, text in passages}
    reached = passages[-1][1] + 1 if len(passages) == AT_ONCE else index.size
    with step():
        if row.filter(vectors_version=index.vectors_version).update(embedded=reached):
            for key, vector in vectors.items():
                Passage.objects.filter(pk=key).update(vector=vector)
