"""The kinds `url` and `journey`."""

import asyncio
import re

from cto.delegation.checks.findings import Finding, sections
from cto.delegation.checks.kinds.browser import find_browser
from cto.delegation.checks.kinds.visits import Report, path_of, visit
from cto.delegation.checks.schema import Check, Outcome, Step
from cto.delegation.checks.workdirs import Workdirs

# `git describe` puts "-g" before it.
_HASH = re.compile(r"(?:(?<![0-9a-z])|(?<=\d-g))[0-9a-f]{7,64}(?![0-9a-z])")


async def check_url(workdirs: Workdirs, check: Check) -> Finding:
    visited = await visit(workdirs, check)
    report, commit = visited.report, workdirs.context.commit
    place = f"The header {check.header}" if check.header else "The body"
    text = report.headers.get(check.header.lower(), "") if check.header else report.body
    output = sections({title: said for title, said in {place: text, "The log": visited.log}.items() if said})
    if trouble := _trouble(check, report):
        return Finding(*trouble, output)
    if report.trouble or report.status >= 400:
        return Finding("failed", f"The request failed: {_cause(report)}", output)
    if await asyncio.to_thread(gives_hash, text, commit):
        return Finding("passed", f"{place} gives {commit[:12]}.", output)
    return Finding("failed", f"{place} does not give {commit[:12]}.", output)


async def check_journey(workdirs: Workdirs, check: Check) -> Finding:
    browser = await asyncio.to_thread(find_browser)
    opening = [Step(action="goto", target=path_of(check))] if check.url or check.steps[0].action != "goto" else []
    steps = [*opening, *check.steps]
    visited = await visit(workdirs, check, steps, browser)
    report = visited.report
    parts = {
        "Steps done": "\n".join(step.describe() for step in steps[: report.steps_done]),
        "The error": report.error,
        "The page's text": report.body,
        "The log": visited.log,
    }
    evidence = (
        sections({title: said for title, said in parts.items() if said}),
        (report.screenshot,) if report.screenshot else (),
    )
    if trouble := _trouble(check, report):
        return Finding(*trouble, *evidence)
    if report.steps_done >= len(steps):
        return Finding("passed", "Every step passed.", *evidence)
    number = report.steps_done + 1 - len(opening)
    which = f"Step {number}" if number else "Opening the page"
    return Finding("failed", f"{which} ({steps[report.steps_done].describe()}) failed: {_cause(report)}", *evidence)


def hashes_in(text: str) -> list[str]:
    return _HASH.findall(text.lower())


def gives_hash(text: str, commit: str) -> bool:
    return any(map(commit.startswith, hashes_in(text)))


def _trouble(check: Check, report: Report) -> tuple[Outcome, str] | None:
    """What kept the visit from seeing the site at all."""
    if report.trouble == "app":
        return "failed", f"The app did not start: {report.error}."
    if report.trouble == "browser":
        return "inconclusive", f"The browser did not start. Try `playwright install chromium`. {_cause(report)}"
    if report.trouble == "visitor":
        return "inconclusive", report.error
    if report.was_kept_out and not check.serve and not report.steps_done:
        return "inconclusive", f"The site can't be reached: {_cause(report)}"
    return None


def _cause(report: Report) -> str:
    if report.status:
        return f"status {report.status}. {report.body[:2000]}"
    return report.error.partition("\n")[0]
