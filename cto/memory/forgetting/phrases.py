"""Knowing forgotten words again, since a file, a commit or a chat elsewhere may still have them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from django.utils.crypto import salted_hmac

from adeproj.search.text.erasing import Eraser
from cto.models import ForgottenPhrase, Seat

TAG_LENGTH = 3


def remember(seat: Seat, phrases: Iterable[str]) -> None:
    """Record keyed hashes of the phrases, in each form that an eraser finds."""
    rows = (
        ForgottenPhrase(
            seat=seat,
            word_count=len(words),
            last_word_tag=_digest(seat, words[-1:])[:TAG_LENGTH],
            digest=_digest(seat, words),
        )
        for words in Eraser(phrases).forms()
    )
    ForgottenPhrase.objects.bulk_create(rows, ignore_conflicts=True)


class ForgottenWords(Eraser):
    """Blots out all that a project has forgotten so far."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(())
        self._seat = seat
        self._tag_of = lru_cache(50_000)(lambda word: _digest(seat, [word])[:TAG_LENGTH])
        self._by_tag: dict[str, list[ForgottenPhrase]] = defaultdict(list)
        for row in ForgottenPhrase.objects.filter(seat=seat):
            self._by_tag[row.last_word_tag].append(row)

    def _may_be_in(self, text: str) -> bool:
        return bool(self._by_tag)

    def _lengths_ending_at(self, words: list[str], end: int) -> Iterator[int]:
        for row in self._by_tag.get(self._tag_of(words[end - 1]), ()):
            if row.word_count <= end and _digest(self._seat, words[end - row.word_count : end]) == row.digest:
                yield row.word_count


def _digest(seat: Seat, words: list[str]) -> str:
    """Hash with the server's key, since a plain hash would let the words be guessed."""
    return salted_hmac(f"phrase:{seat.pk}", " ".join(words), algorithm="sha256").hexdigest()[:32]
