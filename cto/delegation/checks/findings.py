"""What a check found, and making that fit to store and show."""

import re
from dataclasses import dataclass

from adeproj.core.masking import mask
from adeproj.core.text import shorten, storable
from cto.delegation.checks.schema import Check, Outcome, Result

LONGEST_OUTPUT = 16_000
LONGEST_SUMMARY = 300
LEFT_OUT = "\n[The middle of this output was left out.]\n"
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?")


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    summary: str
    output: str = ""
    screenshots: tuple[bytes, ...] = ()

    def result(self, check: Check, seconds: float) -> Result:
        # Masking is slow, so it sees only the ends, but more of them than is kept: a cut secret would go unmasked.
        output = mask(_ends_of(storable(without_ansi(self.output)), 4 * LONGEST_OUTPUT))
        return Result(
            check=check,
            outcome=self.outcome,
            summary=shorten(mask(storable(without_ansi(self.summary))), LONGEST_SUMMARY),
            output=_ends_of(output, LONGEST_OUTPUT),
            seconds=round(seconds, 2),
            screenshots=list(self.screenshots),
        )


def without_ansi(text: str) -> str:
    return _ANSI.sub("", text)


def sections(outputs: dict[str, str]) -> str:
    return "\n\n".join(f"[{title}]\n{output.rstrip()}" for title, output in outputs.items())


def _ends_of(text: str, limit: int) -> str:
    data, half = text.encode(), (limit - len(LEFT_OUT)) // 2
    if len(data) <= limit:
        return text
    return data[:half].decode(errors="ignore") + LEFT_OUT + data[-half:].decode(errors="ignore")
