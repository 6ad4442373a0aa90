"""Running the project's tests on request."""

import time
from uuid import UUID

from django.db import connection, transaction

from adeproj.core.background import jobs
from adeproj.core.errors import Conflict, Refusal
from adeproj.core.text import storable
from adeproj.projects.access import Member
from adeproj.projects.lanes import reading
from adeproj.projects.models import Lane
from cto.delegation.checks.schema import Check
from cto.delegation.models import TestRun, WorkSettings
from cto.delegation.verification.checker import Checker

POLL_SECONDS = 0.1


def start(member: Member, lane: Lane) -> TestRun:
    rules = WorkSettings.of(member.project.pk)
    if not rules.test_command:
        raise Conflict("This project has no test command. An owner can set one under Work, Settings.")
    commit = reading.head_of(lane)
    running = TestRun.objects.filter(lane__project=member.project, status=TestRun.Status.RUNNING)
    if running.count() >= rules.max_workers:
        raise Conflict(f"{rules.max_workers} test runs are under way already. Wait for one, or stop it.")
    with transaction.atomic():
        run = TestRun.objects.create(lane=lane, asked_by=member.user, commit=commit, command=rules.test_command)
        jobs.make_due(TestRun, run.pk)
    return run


def wait_for(run: TestRun, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while run.status == TestRun.Status.RUNNING and time.monotonic() < deadline:
        connection.close()  # connections are few
        time.sleep(POLL_SECONDS)
        run.refresh_from_db()


def stop(run: TestRun) -> None:
    """Whoever runs it loses the claim, which ends its processes."""
    running = TestRun.objects.filter(pk=run.pk, status=TestRun.Status.RUNNING)
    running.update(status=TestRun.Status.STOPPED, claim=None, due_at=None)


def perform(key: UUID, claim: jobs.Claim) -> None:
    run = TestRun.objects.select_related("lane__project", "asked_by").get(pk=key)
    try:
        checks = [Check(kind="command", command=run.command)]
        with jobs.faults_as_refusals():
            (result,) = Checker(run.lane.project, run.asked_by, claim).run(checks, commit=run.commit, base=run.commit)
        ending = {"status": result.outcome, "summary": result.summary, "output": result.output}
    except Refusal as refusal:
        ending = {"status": TestRun.Status.INCONCLUSIVE, "summary": str(refusal)}
    with claim.holding():
        TestRun.objects.filter(pk=key).update(**storable(ending), due_at=None)
