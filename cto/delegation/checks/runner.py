"""Running a list of checks, each by the function of its kind."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from adeproj.core.errors import Refusal
from adeproj.walls import refused_hosts
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.findings import Finding
from cto.delegation.checks.kinds.commands import check_command
from cto.delegation.checks.kinds.red_green import check_red_green
from cto.delegation.checks.kinds.sites import check_journey, check_url
from cto.delegation.checks.schema import Check, Result
from cto.delegation.checks.workdirs import SetupFailed, Workdirs, open_workdirs

_KINDS: dict[str, Callable[[Workdirs, Check], Awaitable[Finding]]] = {
    "command": check_command,
    "output": check_command,
    "red_green": check_red_green,
    "url": check_url,
    "journey": check_journey,
}


async def run_checks(context: CheckContext, checks: Sequence[Check]) -> list[Result]:
    """One result for each, in order. What keeps a check from running makes it inconclusive."""
    results = []
    async with open_workdirs(context, keeps_copies=sum(bool(check.commands) for check in checks) > 1) as workdirs:
        for check in checks:
            started = time.monotonic()
            if context.on_output:
                context.on_output(f"\n$ {check.command or check.describe()}\n".encode())
            try:
                finding = await _run(workdirs, check)
            except (Refusal, OSError) as error:
                finding = Finding("inconclusive", str(error))
            seconds, secrets = time.monotonic() - started, context.provision.mask
            results.append(await asyncio.to_thread(finding.result, check, seconds, secrets))
    return results


async def _run(workdirs: Workdirs, check: Check) -> Finding:
    try:
        return await _KINDS[check.kind](workdirs, check)
    except SetupFailed as failure:
        return await _blame(workdirs, failure)


async def _blame(workdirs: Workdirs, failure: SetupFailed) -> Finding:
    """The commit is at fault only if the base can be set up."""
    said, output = f"The setup command {failure.run.ending}", failure.run.output
    if failure.run.refused:  # an owner's yes may be all that it lacks
        return Finding("inconclusive", f"{said}. {refused_hosts.explain(failure.run.refused)}", output)
    if failure.tree != Tree(workdirs.context.commit):
        return Finding("inconclusive", f"{said} in a checkout that the commit is compared with.", output)
    try:
        await workdirs.holding(Tree(workdirs.context.base))
    except SetupFailed:
        return Finding("inconclusive", f"{said}, and it fails on the base too.", output)
    return Finding("failed", f"{said}, though it works on the base.", output)
