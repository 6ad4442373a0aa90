from uuid import UUID

from pydantic import Field

from adeproj.accounts.roles import Role
from adeproj.core.errors import NotFound
from adeproj.core.wire import Args, Timestamp, Wire
from adeproj.projects.access import Member, project_command
from cto.delegation.actions.lane_args import ChangeLane
from cto.delegation.models import TestRun, WorkSettings
from cto.delegation.verification import suite


class Suites(Wire):
    commands: list[str]


class Run(Wire):
    run_id: UUID
    lane_id: UUID
    commit: str
    command: str
    status: TestRun.Status
    summary: str
    started_at: Timestamp

    @classmethod
    def of(cls, run: TestRun) -> "Run":
        fields = {name: getattr(run, name) for name in ("lane_id", "commit", "command", "status", "summary")}
        return cls(run_id=run.pk, started_at=run.created_at, **fields)


class Log(Run):
    output: str
    """Empty until it has ended."""


class Runs(Wire):
    runs: list[Run]


class RunTests(ChangeLane):
    wait_seconds: int = Field(45, ge=0, le=300)


class OfRun(Args):
    run_id: UUID

    def run(self, member: Member) -> TestRun:
        if run := TestRun.objects.filter(pk=self.run_id, lane__project=member.project).first():
            return run
        raise NotFound("This project has no such test run.")


class ListRuns(Args):
    limit: int = Field(10, ge=1, le=200)


@project_command("tests.listSuites", Role.VIEWER)
def list_suites(member: Member, args: Args) -> Suites:
    """The project's test command."""
    return Suites(commands=[*filter(None, [WorkSettings.of(member.project.pk).test_command])])


@project_command("tests.run", Role.MEMBER, slow=True)
def run_tests(member: Member, args: RunTests) -> Run:
    """Run the project's tests on a clean checkout of a lane's last commit."""
    suite.wait_for(run := suite.start(member, args.lane(member)), args.wait_seconds)
    return Run.of(run)


@project_command("tests.stop", Role.MEMBER)
def stop(member: Member, args: OfRun) -> Run:
    """Stop a test run."""
    suite.stop(args.run(member))
    return Run.of(args.run(member))


@project_command("tests.listRuns", Role.VIEWER)
def list_runs(member: Member, args: ListRuns) -> Runs:
    """The latest test runs."""
    runs = TestRun.objects.filter(lane__project=member.project).defer("output").order_by("-created_at")
    return Runs(runs=[*map(Run.of, runs[: args.limit])])


@project_command("tests.getLog", Role.VIEWER)
def get_log(member: Member, args: OfRun) -> Log:
    """A test run's result and output."""
    run = args.run(member)
    return Log(**dict(Run.of(run)), output=run.output)
