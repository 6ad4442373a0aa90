"""The kind `red_green`: a change to the code, and not one to the tests, must be what turns the command green."""

import asyncio
import re

from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.findings import Finding, sections
from cto.delegation.checks.kinds.commands import check_command
from cto.delegation.checks.processes import NOT_FOUND, Run
from cto.delegation.checks.schema import Check
from cto.delegation.checks.weakening.tests_touched import changes_to_tests
from cto.delegation.checks.workdirs import Workdirs

# What shells, interpreters and test runners say when there was no test to run.
_NO_SUCH_TEST = re.compile(
    r"""\A\S+:[ ](?:\d+:[ ])?(?:can't[ ]open|cannot[ ]open)|\A(?:\S*sh|ruby):[ ].{0,300}No[ ]such[ ]file
    |^[= ]{0,80}(?:no[ ]tests[ ]ran|\d+[ ]deselected)[ ]in[ ]|\bNo[ ]test(?:s|[ ]files)[ ](?:were[ ])?found
    |^AttributeError:[ ](?:type[ ]object|module)[ ]\S+[ ]has[ ]no[ ]attribute[ ]'[Tt]est
    |\bMissing[ ]script:|\bNo[ ]rule[ ]to[ ]make[ ]target[ ]\S+\.[ ]|^Could[ ]not[ ]open[ ]input[ ]file
    |^[ ]{2}requireStack:[ ]\[\]""",
    re.MULTILINE | re.VERBOSE,
)


async def check_red_green(workdirs: Workdirs, check: Check) -> Finding:
    context, green = workdirs.context, await check_command(workdirs, check)
    if green.outcome != "passed":
        return green
    changes = await asyncio.to_thread(changes_to_tests, context.repository, context.base, context.commit)
    red = await workdirs.run(Tree(context.base, tuple(change.after for change in changes)), check.command)
    output = sections({"On the base, with the commit's tests": red.output, "On the commit": green.output})
    if red.passed:
        return Finding("failed", "It was never red: with the commit's tests, it passes on the base too.", output)
    if _found_no_test(red):
        return Finding("inconclusive", "It passes on the commit, but on the base it finds no test to run.", output)
    # A new test that goes from red to green must not cover for an old one that was silenced.
    if originals := tuple(change.before for change in changes if change.touches_old_tests):
        restored = await workdirs.run(Tree(context.commit, originals), check.command)
        if not restored.passed and await _was_red_already(workdirs, check):
            paths = ", ".join(entry.path for entry in originals)
            summary = f"It was red on the base, and stays red without the commit's changes to {paths}."
            return Finding("failed", summary, sections({"On the commit, with the base's tests": restored.output}))
    return Finding("passed", f"It passes on the commit, and on the base it {red.ending}.", output, flaky=green.flaky)


async def _was_red_already(workdirs: Workdirs, check: Check) -> bool:
    """If not, the old tests describe the old behaviour, and had to change with it."""
    run = await workdirs.run(Tree(workdirs.context.base), check.command)
    return not run.passed and not _found_no_test(run)


def _found_no_test(run: Run) -> bool:
    return run.status == NOT_FOUND or bool(_NO_SUCH_TEST.search(run.output))
