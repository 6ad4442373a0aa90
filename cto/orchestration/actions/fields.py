from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field, StringConstraints

from adeproj.core.masking.patterns import mask
from adeproj.core.text import one_line
from adeproj.core.wire import Args

_tidy = AfterValidator(lambda text: mask(one_line(text)))
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), _tidy]
Line = Annotated[str, StringConstraints(max_length=200), _tidy]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)]


class OfRow(Args):
    id: UUID


class Page(Args):
    limit: int = Field(50, ge=1, le=1000)
