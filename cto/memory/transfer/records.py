"""The records of an export, which are also what an import takes."""

from datetime import UTC, date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line
from adeproj.core.wire import Args, Json
from cto.memory.compaction import session_log
from cto.memory.facts.change import LONGEST_FACT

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


Record = Annotated[
    Header | FactRecord | TextRecord | JournalRecord | ArchiveRecord | SessionRecord, Field(discriminator="type")
]


def exported_id(kind: str, key: str) -> str:
    """The id that a message or an answer of the thread has in an export."""
    return f"{kind}:{key}"
