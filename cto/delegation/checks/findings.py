"""What a check found, and making that fit to store and show."""

import re
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from adeproj.core.masking.patterns import mask
from adeproj.core.masking.values import SecretMask
from adeproj.core.text import shorten, storable
from adeproj.projects.git import failures as git_failures
from cto.delegation.checks.schema import Check, Outcome, Result

LONGEST_OUTPUT = 16_000
LONGEST_SUMMARY = 300
LEFT_OUT = "\n[The middle of this output was left out.]\n"
FLAKY = "It is flaky: it failed, and then passed with nothing changed."
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?")


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    summary: str
    output: str = ""
    screenshots: tuple[bytes, ...] = ()
    flaky: bool = False

    def result(self, check: Check, seconds: float, secrets: SecretMask) -> Result:
        summary, gits_output = git_failures.split(self.summary)
        return Result(
            check=check,
            outcome=self.outcome,
            summary=shorten(fit_to_show(summary, secrets), LONGEST_SUMMARY),
            output=fit_to_show(self.output or gits_output, secrets),
            seconds=round(seconds, 2),
            flaky=self.flaky,
            screenshots=list(self.screenshots),
        )


async def with_second_try(first: Finding, again: Awaitable[Finding]) -> Finding:
    """Return a failure unless it passes the second time, which makes it flaky."""
    second = await again
    if second.outcome != "passed":
        return first
    output = sections({"The first run": first.output, "The second run": second.output})
    return replace(second, summary=f"{FLAKY} The first time: {first.summary}", output=output, flaky=True)


def fit_to_show(output: str, secrets: SecretMask | None = None) -> str:
    """Return output without colours and secrets, and without its middle if it is long."""
    plain = storable(without_ansi(output))
    # Masking by look is slow, so it sees only the ends, but more of them than is kept: a cut key would go unmasked.
    return _ends_of(mask(_ends_of(secrets.apply(plain) if secrets else plain, 4 * LONGEST_OUTPUT)), LONGEST_OUTPUT)


def without_ansi(text: str) -> str:
    return _ANSI.sub("", text)


def sections(outputs: dict[str, str]) -> str:
    return "\n\n".join(f"[{title}]\n{output.rstrip()}" for title, output in outputs.items())


def _ends_of(text: str, limit: int) -> str:
    data, half = text.encode(), (limit - len(LEFT_OUT)) // 2
    if len(data) <= limit:
        return text
    return data[:half].decode(errors="ignore") + LEFT_OUT + data[-half:].decode(errors="ignore")
