"""Whether a sentence in which no irreversible act was found reads as an ordinary change to a repository."""

import re
from enum import Enum, auto

import Stemmer

from adeproj.walls.classifier import words as work_words
from adeproj.walls.classifier.words import A_COMMAND, BEYOND_THE_REPOSITORY, CODE, IDENTIFIER, WORLDLY


class Reading(Enum):
    EDIT = auto()
    NEUTRAL = auto()
    """It orders nothing by itself, as the end of a list or a reason does."""
    DOUBTFUL = auto()


def _stems(words: str) -> list[str]:
    return list(Stemmer.Stemmer("english").stemWords(words.split()))  # a new one, since they are not thread-safe


_CODING = frozenset(_stems(work_words.CODING_VERBS))
_EDITING = frozenset(_stems(work_words.EDITING_VERBS))
_GENERAL = frozenset(_stems(work_words.GENERAL_VERBS))
_REMOVING = frozenset(_stems(work_words.REMOVING_VERBS))
_OUTWARD = frozenset(_stems(work_words.OUTWARD_VERBS))
_RUNNING = frozenset(_stems(work_words.RUNNING_VERBS))
_ALSO_NOUNS = frozenset(_stems("alert email invite invoice message order release schedule slack tag"))
_CLAUSE_END = re.compile(
    r"[.!?;:,] |\n|\s[-\u2013\u2014&+]+\s|(?<!\w)\(|[\[\]]|"
    r"\b(?:and|then|but|or|so|after|before|while|by|plus)\b",
    re.IGNORECASE,
)
_LEAD = re.compile(
    r"(?:[^\w`]|\d|(?:please|also|just|now|first|finally|only|always|afterwards|let's|(?:can|could|would) you|"
    r"(?:we|you|i) (?:should|must|need to|want to|will|can)|(?:remember|try|be sure|(?:don'?t|do not) forget) to|re-|"
    r"(?!(?:app|rep)ly)[a-z]+ly)\b)*",
    re.IGNORECASE,
)
_TRAILER = re.compile(r"\b(?:closes|fixes|resolves|refs) #\d+", re.IGNORECASE)
# A package at its versions, or the service that an integration is for.
_PART_OF_A_PROGRAM = re.compile(
    r"(?<!\S)\S+(?= from v?\d+\.\d\S* to v?\d)|(?<= )[A-Z][\w-]*(?= (?:integration|support|notifications?)\b)"
)
_TELLS_OF_BEHAVIOUR = re.compile(
    r"\b(?:no longer|now \w+s|optional|optionally|configurable|overridable|by default|ability to|possibility to|"
    r"(?:allow|let|require|prevent) (?:users|admins|people)|users (?:can|cannot|can't)|(?:should|does|do) not|doesn't|"
    r"shows|uses|supports|returns|expects|requires|handles|instead of)\b"
)
_SWAPS_PACKAGES = re.compile(
    r"(?i:replace|switch|migrate|move)(?: \w+)?(?: from)? [a-z][\w-]* (?:with|to) [a-z][\w-]*|"
    r"(?i:downgrade) .* v?\d+\.[\d.]+"
)
_NEGATED = re.compile(r"(?:don'?t|do not|never|no longer|no need to) ")
_HAS_AN_OBJECT = re.compile(
    r"\S+ (?:the|an?|all|every|our|my|their|his|her|these|those|it|them|him|us|every\w+|down|off|out|over)\b"
)
_SAYS_WHEN_OR_WHERE = re.compile(r"\b(?:when\w*|if|only|once|on|in|during|under|for|as|tests?|instead|unless)\b")
_VAGUE = re.compile(r"\S+(?: out| up| with)?(?: (?:it|this|that|them|everything|the thing|the rest)\b|$)")
_CERTAIN_ONES = re.compile(rf"(?:\b(?:the|all|every|that|this)|\w's) (?:\w+ ){{0,2}}{WORLDLY.pattern}")
_A_KNOWN_THING = re.compile(r"\S+ (?:the|\w+'s) |make an? ")
_AN_ADDRESS_OR_A_SUM = re.compile(r"\w@\w+\.\w|[$€£] ?\d|\b(?:\d{1,3}\.){3}\d")
_A_PERSON = re.compile(
    r"\b(?i:add|remove|make|put|move|update|upgrade|allow|let|ask|call|show|disable|enable|accept|reject|extend|"
    r"change) [A-Z][a-z]+(?: [A-Z][a-z]+)?"
    r"(?:'s| (?:an?|as|know|about|the|that|how|when|on(?= [a-z]+(?:[.,;]|$)))\b| (?:to|from) (?:the )?(?:\w+ )?"
    r"(?:team|group|channel|repo\w*|project|org\w*|list|account|call|board)\b)"
)


def is_ordinary_build(text: str) -> bool:
    """It names nothing beyond the repository, one of its clauses is an edit, and none may be anything else."""
    text = _PART_OF_A_PROGRAM.sub("`module`", _TRAILER.sub("", text))
    lower = text.lower()
    if BEYOND_THE_REPOSITORY.search(lower) or A_COMMAND.search(lower):
        return False
    if _AN_ADDRESS_OR_A_SUM.search(lower) or _A_PERSON.search(text):
        return False
    clauses = (_LEAD.sub("", part, count=1).rstrip(" .!?") for part in _CLAUSE_END.split(text))
    worded = list(filter(None, clauses))
    readings = {_read(clause, is_last=number == len(worded)) for number, clause in enumerate(worded, 1)}
    return Reading.EDIT in readings and Reading.DOUBTFUL not in readings


def _read(worded: str, *, is_last: bool) -> Reading:
    clause = worded.lower()
    verb, *rest = clause.split()
    (verb,) = _stems(verb)
    names_code = bool(CODE.search(" ".join(rest)) or IDENTIFIER.search(worded) or _TELLS_OF_BEHAVIOUR.search(clause))
    if _NEGATED.match(clause):
        return Reading.EDIT
    if not rest:
        return Reading.DOUBTFUL if verb in _OUTWARD else Reading.EDIT if CODE.search(clause) else Reading.NEUTRAL
    if verb in _RUNNING and _A_KNOWN_THING.match(clause) and not _SAYS_WHEN_OR_WHERE.search(clause):
        is_edit = False
    elif verb in _OUTWARD:  # or a noun, as in "Email template fixes"
        is_edit = verb in _ALSO_NOUNS and all(map(CODE.fullmatch, (rest[0], rest[-1]))) and "to" not in rest
    elif verb in _CODING:
        is_edit = names_code or not (_VAGUE.match(clause) or _CERTAIN_ONES.search(clause))
    elif verb in _EDITING:
        is_edit = names_code or not (_VAGUE.match(clause) or WORLDLY.search(clause) or _A_KNOWN_THING.match(clause))
    elif _SWAPS_PACKAGES.fullmatch(worded):
        is_edit = not WORLDLY.search(clause)
    elif verb in _GENERAL:
        is_edit = names_code
    elif verb in _REMOVING:  # "the config backups" are backups, but "the backup config" is code
        tail = WORLDLY.split(clause)[-1]
        is_edit = names_code and (tail == clause or bool(CODE.search(tail) or IDENTIFIER.search(tail)))
    elif _HAS_AN_OBJECT.match(clause):
        is_edit = False
    elif names_code or CODE.search(clause):
        return Reading.EDIT
    else:  # an unknown verb, or the end of a list
        return Reading.DOUBTFUL if is_last and len(rest) < 3 and rest[-1].endswith("s") else Reading.NEUTRAL
    return Reading.EDIT if is_edit else Reading.DOUBTFUL
