"""The kinds `command` and `output`."""

import asyncio

import regex

from adeproj.environments import programs
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.findings import Finding, with_second_try
from cto.delegation.checks.processes import NOT_FOUND, Run
from cto.delegation.checks.schema import Check
from cto.delegation.checks.workdirs import Workdirs

PATTERN_SECONDS = 2.0


async def check_command(workdirs: Workdirs, check: Check) -> Finding:
    """A command that fails gets a second try, unless it ran out of time."""
    run = await workdirs.run(Tree(workdirs.context.commit), check.command)
    if run.status == NOT_FOUND and (await workdirs.run(Tree(workdirs.context.base), check.command)).status == NOT_FOUND:
        program = programs.missing_in(run.output)
        advice = f" {programs.how_to_get(program)}" if program else ""
        return Finding("inconclusive", f"The command is not found, on the commit or on the base.{advice}", run.output)
    if run.passed or run.status is None or run.refused:
        return await _judge(run, check)
    return await with_second_try(await _judge(run, check), _run_again(workdirs, check))


async def _run_again(workdirs: Workdirs, check: Check) -> Finding:
    return await _judge(await workdirs.run(Tree(workdirs.context.commit), check.command), check)


async def _judge(run: Run, check: Check) -> Finding:
    if not (run.passed and check.pattern):
        return Finding("passed" if run.passed else "failed", f"The command {run.ending}.", run.output)
    try:
        found = await asyncio.to_thread(_matches, check.pattern, run.output)
    except TimeoutError:
        return Finding("inconclusive", f"The pattern took more than {PATTERN_SECONDS:g} s to match.", run.output)
    if found:
        return Finding("passed", "The output matches the pattern.", run.output)
    return Finding("failed", f"The output does not match /{check.pattern}/.", run.output)


def _matches(pattern: str, output: str) -> bool:
    return bool(regex.search(pattern, output, regex.MULTILINE, timeout=PATTERN_SECONDS, concurrent=True))
