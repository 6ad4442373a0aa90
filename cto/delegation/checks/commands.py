"""The kinds `command` and `output`."""

import asyncio

import regex

from adeproj.environments import programs
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.findings import Finding
from cto.delegation.checks.processes import NOT_FOUND
from cto.delegation.checks.rooms import Rooms
from cto.delegation.checks.schema import Check

PATTERN_SECONDS = 2.0


async def check_command(rooms: Rooms, check: Check) -> Finding:
    run = await rooms.run(Tree(rooms.bench.commit), check.command)
    if run.status == NOT_FOUND and (await rooms.run(Tree(rooms.bench.base), check.command)).status == NOT_FOUND:
        program = programs.missing_in(run.output)
        advice = f" {programs.how_to_get(program)}" if program else ""
        return Finding("inconclusive", f"The command is not found, on the commit or on the base.{advice}", run.output)
    return Finding("passed" if run.passed else "failed", f"The command {run.ending}.", run.output)


async def check_output(rooms: Rooms, check: Check) -> Finding:
    ran = await check_command(rooms, check)
    if ran.outcome != "passed":
        return ran
    try:
        found = await asyncio.to_thread(_matches, check.pattern, ran.output)
    except TimeoutError:
        return Finding("inconclusive", f"The pattern took more than {PATTERN_SECONDS:g} s to match.", ran.output)
    if found:
        return Finding("passed", "The output matches the pattern.", ran.output)
    return Finding("failed", f"The output does not match /{check.pattern}/.", ran.output)


def _matches(pattern: str, output: str) -> bool:
    return bool(regex.search(pattern, output, regex.MULTILINE, timeout=PATTERN_SECONDS, concurrent=True))
