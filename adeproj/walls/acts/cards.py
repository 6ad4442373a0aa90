"""What people are shown of an outward act, when they are asked for a yes and afterwards."""

import json
from collections.abc import Mapping, Sequence

from pydantic import Field

from adeproj.core.text import counted
from adeproj.core.wire import Json, Wire


class Row(Wire):
    label: str
    text: str


class Editable(Wire):
    field: str
    label: str


class Card(Wire):
    """All of it is plain text. Together, its rows and its body must show all that would leave."""

    name: str
    icon: str = "shield"
    """A name from `templates/static/js/core/icons.js`."""
    headline: str
    """One line, for lists."""
    rows: list[Row]
    body: str | None = None
    """The payload's field that is shown in full below the rows."""
    warnings: list[str] = Field(default_factory=list)
    """They show while the draft waits for a yes."""
    editable: list[Editable] = Field(default_factory=list)
    is_local: bool = False
    """It is carried out on this server, and nothing is sent."""
    needs_an_owner: bool = False


def rows_of(fields: Mapping[str, object]) -> list[Row]:
    """Return a row for each label whose value is not empty."""
    return [Row(label=label, text=str(value)) for label, value in fields.items() if value]


def listed(names: Sequence[str], count: int, noun: str) -> str:
    """Return a count and the names below it. A draft holds only the first few names."""
    more = [f"and {count - len(names)} more"] if count > len(names) else []
    return "\n".join([f"{counted(count, noun)}:", *names, *more]) if count else ""


def plain_card(kind: str, payload: Json) -> Card:
    """Return a card that shows a payload field by field."""
    not_text = {name: each for name, each in payload.items() if not isinstance(each, str)}
    dumped = {name: json.dumps(each, ensure_ascii=False) for name, each in not_text.items()}
    name = kind.replace("_", " ").capitalize()
    return Card(name=name, headline=name, rows=rows_of(payload | dumped))
