"""Sending the visitor to a site, and what its report means for any kind of check."""

import asyncio
import inspect
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import httpx
from pydantic import Base64Bytes, BaseModel, ValidationError

from adeproj.core.errors import Refusal
from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.filesystem import agent_files
from adeproj.sandbox.network.firewall import PROXY_URL
from adeproj.sandbox.probe import sandbox_problem
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.kinds import visitor
from cto.delegation.checks.kinds.browser import Browser
from cto.delegation.checks.processes import Run, shell, to_its_end
from cto.delegation.checks.schema import Check, Step
from cto.delegation.checks.workdirs import Workdirs

LOAD_SECONDS = 30
STEP_SECONDS = 10.0
LARGEST_REPORT = 32 * 1024 * 1024
# The sandbox's proxy answers with these, as do the gateways and sign-in walls in front of a site.
_NOT_LET_THROUGH = (401, 403, 407, 502, 503, 504)


class Report(BaseModel):
    trouble: Literal["app", "browser", "unreachable", "step", "visitor"] | None = None
    error: str = ""
    status: int = 0
    headers: dict[str, str] = {}
    body: str = ""
    steps_done: int = 0
    screenshot: Base64Bytes = b""

    @property
    def was_kept_out(self) -> bool:
        return self.trouble == "unreachable" or self.status in _NOT_LET_THROUGH


@dataclass(frozen=True)
class Visit:
    report: Report
    log: str
    """What the app and the browser's console said."""


def path_of(check: Check) -> str:
    if not check.url or check.url.startswith("/"):
        return check.url or "/"
    url = httpx.URL(check.url)
    return url.raw_path.decode() + (f"#{url.fragment}" if url.fragment else "")


async def visit(workdirs: Workdirs, check: Check, steps: Sequence[Step] = (), browser: Browser | None = None) -> Visit:
    """A site that we don't serve needs no checkout, so none of the commit's code is there to reach the live URL."""
    context = workdirs.context
    plan = {
        "root": _root_of(check, context.live_url),
        "path": path_of(check),
        "serve": check.serve and shell(check.serve),
        "steps": [step.dump() for step in steps],
        "browser": browser and str(browser.program),
        "proxy": None if await asyncio.to_thread(sandbox_problem) else PROXY_URL,
        "start_seconds": context.seconds,
        "load_seconds": LOAD_SECONDS,
        "step_seconds": STEP_SECONDS,
    }
    live = (context.live_url,) if context.live_url and not check.serve else ()
    needs = Needs(
        files=(browser.program, browser.folder) if browser else (),
        urls=live if context.live_url_may_be_private else (),
        hosts=tuple(httpx.URL(url).netloc.decode() for url in live),
    )
    workdir = await (workdirs.holding(Tree(context.commit)) if check.serve else workdirs.empty())
    command = [sys.executable, "-I", "-c", await asyncio.to_thread(inspect.getsource, visitor)]
    seconds = context.seconds + LOAD_SECONDS * (len(steps) + 2)
    run = await workdir.run(command, seconds=seconds, stdin=json.dumps(plan).encode(), needs=needs)
    written = await to_its_end(asyncio.to_thread(agent_files.read, workdir.home, visitor.REPORT, LARGEST_REPORT))
    return Visit(_report(run, written), run.output)


def _root_of(check: Check, live_url: str) -> str:
    if check.serve:
        return ""
    if check.url and not check.url.startswith("/"):
        return str(httpx.URL(check.url).copy_with(raw_path=b"/", fragment=None)).removesuffix("/")
    if not live_url:
        raise Refusal("The check names no site: it has no `serve`, and the project has no live URL.")
    return live_url.rstrip("/")


def _report(run: Run, written: bytes | None) -> Report:
    if not (run.passed and written):
        return Report(trouble="visitor", error=f"The visit {run.ending}, and left no report.")
    try:
        return Report.model_validate_json(written)
    except ValidationError:
        return Report(trouble="visitor", error="The visit's report can't be read.")
