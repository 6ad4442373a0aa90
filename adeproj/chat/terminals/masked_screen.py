"""Keeping a project's secrets off a terminal's screen."""

from collections import deque
from collections.abc import Iterator

from adeproj.core.masking.values import SecretMask
from adeproj.core.wire import Json

REMEMBERED_LINES = 200
Line = list[Json]


class MaskedScreen:
    """A secret may be wrapped over lines or change colour midway, so it is sought in the joined text."""

    def __init__(self, mask: SecretMask) -> None:
        self.mask = mask
        self._above: deque[str] = deque(maxlen=REMEMBERED_LINES)
        """The lines that last scrolled off, unmasked, in which a secret on the screen may begin."""

    def apply(self, update: Json) -> None:
        """Put an asterisk in the place of each character of a secret, so that nothing moves."""
        if not self.mask:
            return
        lines = [*update["scrolledOff"], *update["screen"]["lines"]]
        texts = ["".join(run["text"] for run in line).ljust(update["screen"]["cols"]) for line in lines]
        above = "".join(self._above)
        hidden = {at - len(above) for span in self.mask.spans(above + "".join(texts)) for at in span}
        self._above.extend(texts[: len(update["scrolledOff"])])
        for run, start in _placed(lines, texts) if hidden else ():
            run["text"] = "".join("*" if at in hidden else each for at, each in enumerate(run["text"], start))


def _placed(lines: list[Line], texts: list[str]) -> Iterator[tuple[Json, int]]:
    """Yield each run of text with its position in the joined lines."""
    line_start = 0
    for line, text in zip(lines, texts, strict=True):
        start = line_start
        for run in line:
            yield run, start
            start += len(run["text"])
        line_start += len(text)
