"""Finding JSON in a model's answer."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

LONGEST_ANSWER = 60_000
MOST_STARTS = 500


def json_values_in(answer: str) -> Iterator[Any]:
    """Yield each whole object or list, whatever surrounds it. The model's thinking is left out."""
    text = answer.rpartition("</think>")[2][:LONGEST_ANSWER]
    end = 0
    for start in [each.start() for each in re.finditer(r"[\[{]", text)][:MOST_STARTS]:
        if start >= end:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, start)
                yield value
