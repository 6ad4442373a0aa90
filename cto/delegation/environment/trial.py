"""Trying the environment on the base branch, from an empty cache, and saying how it went."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from django.db import transaction

from adeproj.chat.models import Turn
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import queue
from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import shorten
from adeproj.environments import programs
from adeproj.projects.clones import submodules
from adeproj.projects.topics import announce_project
from adeproj.walls import refused_hosts
from adeproj.walls.judge import consent
from cto import seats
from cto.delegation import reports
from cto.delegation.checks import checkout, setup
from cto.delegation.checks.checkout import Tree
from cto.delegation.checks.context import CheckContext
from cto.delegation.checks.findings import fit_to_show
from cto.delegation.checks.live_output import LiveOutput
from cto.delegation.checks.processes import NOT_FOUND, Run
from cto.delegation.checks.workdirs import open_workdirs
from cto.delegation.environment import services
from cto.delegation.models import Environment, WorkSettings
from cto.delegation.verification import contexts

Status = Environment.Status
OUTPUT_FOR_CTO = 4000
WHAT_TO_DO = (
    "This is the server's report, and the output in it is not the server's. Tell the team the cause in a few words. "
    "If other settings would mend it, call proposeEnvironment, which an owner must accept. "
    "Don't propose leaving out tests that really fail."
)


def try_out(row: Environment, claim: jobs.Claim) -> None:
    assert row.accepted_by
    log, commit, context = LiveOutput(), "", None

    def show(text: str) -> None:
        with claim.holding():
            Environment.objects.filter(pk=row.pk, status=Status.TRYING).update(output=text, commit=commit)

    try:
        with jobs.faults_as_refusals():
            if not (commit := services.base_commit_of(row.project)):
                raise Conflict("The repository has no commit yet.")
            context = contexts.context_for(row.project, row.accepted_by, commit=commit, base=commit)
            context = replace(context, on_output=log.add)
            test_command = WorkSettings.of(row.pk).test_command
            status, cause = claim.wait_for(log.shown_during(_run(context, test_command, log), context, show))
    except Refusal as refusal:
        status, cause = Status.BROKEN, str(refusal)
    mask = context.provision.mask if context else None
    if status != Status.GREEN and commit:
        cause += _note_on_submodules(row, commit)
    refused = sorted(context.allowlist.refused) if context and status != Status.GREEN else []
    ending = {"cause": fit_to_show(cause, mask), "output": fit_to_show(log.text, mask), "refused_hosts": refused}
    with transaction.atomic():
        seats.lock_seat(row.pk)  # the thread comes first, as everywhere
        with claim.holding():
            Environment.objects.filter(pk=row.pk).update(status=status, outcome=status, commit=commit, **ending)
        row.refresh_from_db()
        if status != Status.GREEN and consent.shells_allowed():  # or no proposal of its own could help
            _tell_cto(row)
        announce_project(row.pk)


async def _run(context: CheckContext, test_command: str, log: LiveOutput) -> tuple[str, str]:
    assert context.cache
    async with open_workdirs(context, keeps_copies=False) as workdirs:
        workdir = await workdirs.empty()
        await checkout.check_out(context, Tree(context.commit), workdir.checkout)
        async with setup.claim_of(context.cache):
            if context.setup_command:
                log.announce(context.setup_command)
            run = await setup.set_up(workdir, context.commit, from_cache=False)
            if run and not run.passed:
                return Status.BROKEN, _cause("The setup command", run)
            if run:
                await setup.save(workdir, context.commit)
        if not test_command:
            return Status.GREEN, "The setup works. With no test command, a task is verified only by checks of its own."
        log.announce(test_command)
        run = await workdir.run_check(test_command)
    if run.passed:
        return Status.GREEN, "The setup works, and the tests pass."
    never_began = run.status == NOT_FOUND or run.output.startswith("error: Failed to spawn")  # as uv says it
    return Status.BROKEN if never_began else Status.RED, _cause("The test command", run)


def _cause(what: str, run: Run) -> str:
    causes = [f"{what} {run.ending}."]
    if run.status is None:
        causes.append("If it needs longer, raise the time limit for a check in Work's settings.")
    if run.refused:
        causes.append(refused_hosts.explain(run.refused))
    if program := programs.missing_in(run.output):
        causes.append(programs.how_to_get(program))
    return " ".join(causes)


def _note_on_submodules(row: Environment, commit: str) -> str:
    with suppress(Refusal):
        if empty := submodules.uninitialised(Path(row.project.root), commit):
            mend = "run `git submodule update --init --recursive` in the project's folder"
            return f" These submodules are empty: {shorten(', '.join(empty), 200)}. If they are needed, {mend}."
    return ""


def _tell_cto(row: Environment) -> None:
    if thread := seats.thread_of(row.pk):
        output = reports.quoted_end(row.output, OUTPUT_FOR_CTO)
        text = f"The environment's trial is {row.status}. {row.cause}\nOutput: {output}\n{WHAT_TO_DO}"
        report = Turn(author=row.accepted_by, text=text, origin=reports.ENVIRONMENT)
        queue.add_message(eventlog.lock_session(thread.pk), report)
