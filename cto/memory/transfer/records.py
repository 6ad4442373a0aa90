"""The records of an export, which are also what an import takes."""

from datetime import UTC, date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line
from adeproj.core.wire import Args, Json
from cto.memory.compaction import session_log
from cto.memory.facts.change import LONGEST_FACT
from cto.models import NotedDecision

LONGEST_TEXT = 1_000_000


def _plausible(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError("must be between the years 1900 and 2200")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_plausible)]
Line = Annotated[str, Field(max_length=200_000), AfterValidator(lambda text: one_line(mask(text)))]


class Message(Args):
    id: str = Field(min_length=1, max_length=255, coerce_numbers_to_str=True)
    conversation: str = Field("", max_length=200, coerce_numbers_to_str=True)
    author: str = Field("", max_length=200)
    at: Moment
    """With no offset, it is in UTC."""
    text: str = Field(max_length=LONGEST_TEXT)
    superseded_by: str | None = Field(None, max_length=LONGEST_FACT)
    """The fact that corrects one that was saved from it."""
    withdrawn: bool = False
    """A fact that was saved from it was removed."""

    def superseded(self, wording: str | None) -> "Message":
        """Return it with what memory now says in its place, or as withdrawn if memory says nothing."""
        return self.model_copy(update={"superseded_by": wording, "withdrawn": wording is None})


class Header(Args):
    type: Literal["adeproj-memory"] = "adeproj-memory"
    version: Literal[1] = 1


class FactRecord(Args):
    type: Literal["fact"] = "fact"
    text: str
    pinned: bool = False
    author: str = Field("", max_length=150)
    at: Moment


class TextRecord(Args):
    type: Literal["notes", "threadState"]
    text: Annotated[str, Field(max_length=200_000), AfterValidator(mask)]


class JournalRecord(Args):
    type: Literal["journal"] = "journal"
    day: date
    text: Line


class ArchiveRecord(Args):
    type: Literal["archive"] = "archive"
    text: Line
    reason: str = Field(max_length=64, pattern=r"^[^\n<>]*$")
    at: Moment


class SessionRecord(Args):
    type: Literal["session"] = "session"
    entry: Annotated[Json, AfterValidator(session_log.checked_entry)]


class CorrectionRecord(Args):
    """It links an archived wording to the fact that corrected it."""

    type: Literal["correction"] = "correction"
    text: Line
    superseded_by: str = Field(max_length=LONGEST_FACT)
    stated_in: list[Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]] = Field(default_factory=list)
    """The keys of the lines that are marked as overruled."""


class EarlierDecision(Args):
    statement: Line = Field(min_length=1, max_length=NotedDecision.LONGEST_STATEMENT)
    at: Moment


class DecisionRecord(EarlierDecision):
    type: Literal["decision"] = "decision"
    topic: Line = Field("", max_length=NotedDecision.LONGEST_TOPIC)
    quote: Line = Field(max_length=NotedDecision.LONGEST_QUOTE)
    author: str = Field("", max_length=150)
    source_id: str = Field("", max_length=255)
    """The `id` of its message."""
    dismissed: bool = False
    replaces: EarlierDecision | None = None
    replaces_fact: str | None = Field(None, max_length=LONGEST_FACT)
    kept_as: str | None = Field(None, max_length=LONGEST_FACT)


Record = Annotated[
    Header
    | FactRecord
    | TextRecord
    | JournalRecord
    | ArchiveRecord
    | SessionRecord
    | CorrectionRecord
    | DecisionRecord,
    Field(discriminator="type"),
]


def exported_id(kind: str, key: str) -> str:
    """The id that a message or an answer of the thread has in an export."""
    return f"{kind}:{key}"
