"""Claude Code streams the usage of its main requests. Subagents and compactions show only in its running totals."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from adeproj.core.wire import Json
from adeproj.providers.events import Usage

Totals = dict[str, dict[str, int]]
"""By model, for one of its sessions. They carry on when that is resumed."""

_IN_TOTALS = {
    "input_tokens": "inputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
    "output_tokens": "outputTokens",
}


class Meter:
    def __init__(self, model: str, totals: Totals) -> None:
        self.totals = totals
        self._model = model
        self._streamed: Counter[str] = Counter()
        self._fast = False

    def count_request(self, reported: Json) -> Usage:
        counts = Counter({name: reported.get(name) or 0 for name in _IN_TOTALS})
        self._streamed += counts
        self._fast = reported.get("speed") == "fast"  # it falls back to standard speed by itself
        return _usage(counts, fast=self._fast)

    def count_rest(self, reported: Mapping[str, Any]) -> Iterator[Usage]:
        for model in sorted(reported, key=lambda name: name != self._model):
            total = {name: reported[model].get(key, 0) for name, key in _IN_TOTALS.items()}
            new, self.totals[model] = Counter(total) - Counter(self.totals.get(model)), total
            rest, self._streamed = new - self._streamed, self._streamed - new
            if rest:
                name = reported[model].get("canonicalModel", model)
                yield _usage(rest, f"anthropic/{name}", fast=self._fast and name == self._model)


def _usage(counts: Counter[str], model: str | None = None, *, fast: bool) -> Usage:
    read, written = counts["cache_read_input_tokens"], counts["cache_creation_input_tokens"]
    return Usage(
        input_tokens=counts["input_tokens"] + read + written,
        output_tokens=counts["output_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
        model=model,
        fast=fast,
    )
