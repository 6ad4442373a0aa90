"""What the Work page polls asks as much of the database and of git for many rows as for few."""

from collections.abc import Callable

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from adeproj.accounts.models import User
from adeproj.chat.models import Session, Turn
from adeproj.projects import git as git_module
from adeproj.projects.lanes import stacks
from adeproj.projects.lanes.status import LaneStatus
from adeproj.projects.models import Lane, Project
from adeproj.walls import audit
from cto import seats
from cto.delegation.models import WORKER, Delegation, Landing, LandingQueue, Plan, Review, Verification
from cto.orchestration.models import SideChat
from tests.delegation.desk import Desk, commit, head
from tests.support.plans import task
from tests.support.product import ALPHA
from tests.support.repos import git

POLLED = {"work.list": {"limit": 500}, "plans.list": {}, "lanes.list": {}, "landings.list": {}}
KEYS = ("verified", "stacked", "queued", "landed", "copied", "deleted", "working")


def add_plan(desk: Desk) -> None:
    """Add a plan that may land unasked, with a worker in each of several states, and a side chat."""
    tasks = [task(key) for key in KEYS]
    about = {"tasks": tasks, "task_hashes": {each["key"]: audit.digest(each) for each in tasks}, "land_unasked": True}
    plan = Plan.objects.create(project=desk.project, title="Shop", base_branch="main", approved_by=desk.user, **about)
    chat = {"project": desk.project, "chosen_model": ALPHA, "bound_model": ALPHA}
    lanes: dict[str, Lane] = {}
    for key in KEYS:
        name = f"{key}-{plan.pk.hex}"
        base = {"baseBranch": git(lanes["verified"].folder, "branch", "--show-current")} if key == "stacked" else {}
        lane = lanes[key] = Lane.objects.get(pk=desk.call("lanes.create", name=name, **base)["laneId"])
        tip = commit(lane.folder, **{name: key})
        session = Session.objects.create(surface=WORKER, lane=lane, **chat)
        fields = {"checks": [], "open_pr": False, "plan": plan, "task_key": key, "checked_through": 1}
        worker = Delegation.objects.create(session=session, lane=lane, asked_by=desk.user, **fields)
        status = "running" if key == "working" else "completed"
        Turn.objects.create(session=session, position=1, kind="message", origin="planned", status=status)
        proof = {"attempt": 1, "through": 1, "verdict": "verified", "passed_on": True, "base": lane.base_commit}
        Verification.objects.create(delegation=worker, commit=tip, **proof)
        Review.objects.create(delegation=worker, commit=tip, status="done")
        if key == "queued":
            queue, _ = LandingQueue.objects.get_or_create(project=desk.project, branch="main")
            Landing.objects.create(queue=queue, lane=lane, commit=tip)
        elif key in ("landed", "copied"):
            git(desk.root, *(("merge", "-q", tip) if key == "landed" else ("cherry-pick", "-x", tip)))
            Lane.objects.filter(pk=lane.pk).update(landed_commit=tip, landed_at=timezone.now())
        elif key == "deleted":
            Lane.objects.filter(pk=lane.pk).update(deleted_at=timezone.now())
    pane = Session.objects.create(surface=seats.PANE, lane=lanes["working"], **chat)
    SideChat.objects.create(chat=pane, depth=0, closed_at=timezone.now())


@pytest.fixture
def cost_of(monkeypatch: pytest.MonkeyPatch) -> Callable[[Callable[[], object]], tuple[int, int]]:
    """Count the queries and the git processes of a call that has been made before, as a poll has."""
    runs: list[object] = []
    run = git_module._run
    monkeypatch.setattr(git_module, "_run", lambda *args: runs.append(args) or run(*args))

    def cost_of(call: Callable[[], object]) -> tuple[int, int]:
        call()
        runs.clear()
        with CaptureQueriesContext(connection) as queries:
            call()
        return len(queries), len(runs)

    return cost_of


def test_more_rows_take_no_more_queries_and_no_more_of_git(project: Project, owner: User, cost_of: Callable) -> None:
    desk = Desk(project, owner)
    costs = []
    for _ in range(2):
        add_plan(desk)
        costs.append({name: cost_of(lambda: desk.call(name, args)) for name, args in POLLED.items()})  # noqa: B023
    assert costs[0] == costs[1]
    for plan in desk.call("plans.list")["plans"]:
        states = [each["state"] for each in plan["tasks"]]
        assert states == ["landing", "landing", "landing", "landed", "landed", "failed", "running"]
    chats = desk.call("work.list")["chats"]
    assert [each["delegation"]["landing"]["place"] for each in chats if "queued" in each["lane"]["name"]] == [2, 1]
    assert all(each["ended"] for each in chats if not each["delegation"])


def test_a_list_too_sees_commits_that_were_taken_out_of_the_base(project: Project, owner: User) -> None:
    desk = Desk(project, owner)
    commit(desk.root, mistake="Oops")
    _, folder = desk.new_lane(bells="Ring")
    lane = Lane.objects.get(path=folder)
    assert not LaneStatus(project).inherits_commits(lane, head(folder))
    git(desk.root, "update-ref", "refs/remotes/origin/main", "HEAD")
    git(desk.root, "reset", "-q", "--hard", "HEAD~")
    commit(desk.root, other="Fine")  # so the branch and the remote's have diverged
    for _ in range(2):
        assert LaneStatus(project).inherits_commits(lane, head(folder))
        assert stacks.inherits_commits(lane, head(folder))
        git(desk.root, "update-ref", "-d", "refs/remotes/origin/main")
