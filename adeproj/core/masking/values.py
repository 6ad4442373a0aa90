"""Masking secrets whose values are known. `masking` finds those that are known only by their look."""

import json
import re
from collections.abc import Iterable
from enum import Enum
from typing import Any
from urllib.parse import quote, urlsplit

from pydantic import BaseModel

from adeproj.core.masking.patterns import MASK

SHORTEST_PART = 8
"""A shorter line or password within a secret would also match ordinary words."""


class SecretMask:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._forms = sorted({form for value in values for form in _forms_of(value)}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, self._forms)))

    def __bool__(self) -> bool:
        return bool(self._forms)

    def apply(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self else text

    def spans(self, text: str) -> list[range]:
        """Return where the secrets are in a text."""
        return [range(*found.span()) for found in self._pattern.finditer(text)] if self else []

    def apply_within(self, value: Any) -> Any:
        """Return a JSON value, or a model, with each of its strings masked."""
        match value:
            case Enum():
                return value
            case BaseModel():
                return value.model_copy(update=self.apply_within(dict(value)))
            case str():
                return self.apply(value)
            case list():
                return [self.apply_within(item) for item in value]
            case dict():
                return {key: self.apply_within(item) for key, item in value.items()}
            case _:
                return value

    def split(self, text: str) -> tuple[str, str]:
        """Return the masked part of a text that will go on, and its end, which may be the start of a secret."""
        starts = range(max(len(text) - len(self._forms[0]) + 1, 0), len(text)) if self else ()
        cut = next((at for at in starts if self._may_go_on(text[at:])), len(text))
        if cut < len(text):
            cut = next(
                (found.start() for found in self._pattern.finditer(text) if found.end() > cut > found.start()), cut
            )
        return self.apply(text[:cut]), text[cut:]

    def apply_to_start(self, text: str, *, is_cut: bool) -> str:
        """Mask the start of a longer text. If it was cut within a secret, that part is left out."""
        return self.split(text)[0] if is_cut else self.apply(text)

    def _may_go_on(self, end: str) -> bool:
        return any(len(form) > len(end) and form.startswith(end) for form in self._forms)


def _forms_of(value: str) -> set[str]:
    """Return the ways in which programs print a secret: whole, escaped, line by line, or its address's password."""
    parts = [*map(str.strip, value.splitlines()), _password_in(value)]
    whole = {value, json.dumps(value)[1:-1], quote(value, safe="")}
    return (whole | {part for part in parts if len(part) >= SHORTEST_PART}) - {""}


def _password_in(value: str) -> str:
    try:
        return urlsplit(value).password or ""
    except ValueError:
        return ""
