"""From text in any script to the terms that the index holds. A change here needs a new `layout.FORMAT`."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

LONGEST_TERM = 80
SHORT_HASH, MOST_RUNS = 7, 3

UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\w]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}--\p{{Variation_Selector}}]"
_WORD = rf"{_LETTER}+(?:['’]{_LETTER}+)*"
_TOKEN = regex.compile(
    r"\[(?:masked|forgotten)\](*SKIP)(*FAIL)|"  # the server's own marks say nothing of the text
    rf"(?P<run>{UNSPACED}+)|{_WORD}(?:[-_./\\:@]+{_WORD})*(?:(?:\+\+|\#)(?!\w))?|\p{{Extended_Pictographic}}",
    regex.V1,
)
_SEGMENT_BREAK = regex.compile(r"[/\\:@]+")
_WORD_BREAK = regex.compile(r"[-_./\\:@]+")
_APOSTROPHE = regex.compile("['’]")
_DIGIT_BREAK = regex.compile(r"(?<=\d)(?=\p{L})|(?<=\p{L})(?=\d)")
_HASH = regex.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,}")
_CASE_BREAK = regex.compile(r"(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})", regex.V1)
# In other scripts a mark is a vowel or another letter, so it stays.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "’": "'"})

_COMMON = """
a an the this that these those some any each other another such there here
i me my we us our you your he him his she her it its they them their
i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll they're they've let's
am is are was were be been being do does did done doing have has had having
will would shall should can could might must don't doesn't didn't isn't aren't wasn't can't won't
what which who whom whose when where why how
and or but if so than then as because while not no nor also too very just
of to in on at by for from with about into onto over under up down out off before after during between through
"""


def fold(word: str) -> str:
    """Without case, accents or width."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare).casefold().translate(_PLAIN)


def terms_in(text: str) -> list[str]:
    return [term for _, _, term in located_terms(text)]


def located_terms(text: str) -> Iterator[tuple[int, int, str]]:
    """Each term, with where it starts and ends."""
    for token in _TOKEN.finditer(text):
        start = token.start()
        for left, right, term in _terms_of_run(token[0]) if token["run"] else _terms_of_name(token[0]):
            yield start + left, start + right, term


def _terms_of_run(run: str) -> Iterator[tuple[int, int, str]]:
    """Where no spaces part the words, every character and every pair is a term."""
    letters = list(regex.finditer(r"\X", run))
    for letter, following in zip(letters, [*letters[1:], None], strict=True):
        yield letter.start(), letter.end(), fold(letter[0])[:LONGEST_TERM]
        if following:
            yield letter.start(), following.end(), fold(letter[0] + following[0])[:LONGEST_TERM]


@lru_cache(maxsize=16384)
def _terms_of_name(name: str) -> tuple[tuple[int, int, str], ...]:
    """`src/parseUser.py` is found whole, by its file name, and by each word; a commit, by its short hash."""
    if name.isalpha() and name[1:].islower():
        return ((0, len(name), _term(name)),)
    name = name[: LONGEST_TERM * 4]
    whole = (0, len(name))
    segments = words = [whole]
    if not name.isalnum():
        segments, words = _pieces(name, whole, _SEGMENT_BREAK), _pieces(name, whole, _WORD_BREAK)
        # As in "l'équipe" and "İstanbul'da". An English "team's" or "don't" needs no more than its stem.
        words += [part for word in words for part in _pieces(name, word, _APOSTROPHE) if _is_word(name, part)]
    parts = [part for word in words for part in _pieces(name, word, _CASE_BREAK)]
    for start, end in list(parts):
        if _HASH.fullmatch(name, start, end):
            parts.append((start, start + SHORT_HASH))
        elif len(runs := _pieces(name, (start, end), _DIGIT_BREAK)) <= MOST_RUNS:
            parts += [(left, right) for left, right in runs if right - left > 1]
    spans = dict.fromkeys([whole, *segments, *words, *parts])
    return tuple((start, end, _term(name[start:end])) for start, end in spans)


def _is_word(name: str, span: tuple[int, int]) -> bool:
    return span[1] - span[0] > 2 and not regex.match(r"['’](?:s|t|d|m|ll|re|ve)\b", name[span[1] :], regex.I)


def _pieces(name: str, span: tuple[int, int], divider: "regex.Pattern[str]") -> list[tuple[int, int]]:
    edges = [span[0], *(edge for each in divider.finditer(name, *span) for edge in each.span()), span[1]]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def _term(word: str) -> str:
    """`retry_limit`, `retry-limit` and `retryLimit` are one term."""
    word = fold(word)
    if not any(map(str.isdigit, word)):
        word = word.replace("_", "").replace("-", "")
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word[:LONGEST_TERM])  # one stemmer can't serve two threads
    return stem or word


COMMON_WORDS = frozenset(_COMMON.split())


def telling_terms(text: str) -> list[str]:
    return list(telling_words(text))


def telling_words(text: str) -> dict[str, str]:
    """Return each term with the word that it stands for, less the commonest English words. `IT` and `US` are kept."""
    return {
        term: word
        for start, end, term in located_terms(text)
        if fold(word := text[start:end]).removesuffix("'s") not in COMMON_WORDS or (len(word) > 1 and word.isupper())
    }
