"""What a person is told after an absence."""

from datetime import timedelta

import pytest
from django.utils import timezone

from adeproj.accounts.roles import Role
from adeproj.chat.models import Spend, Turn
from adeproj.core.background import jobs
from adeproj.projects.access import admit
from adeproj.projects.models import Lane
from adeproj.walls import drafts
from adeproj.walls.acts.allow_host import AllowHost
from cto.delegation.models import Delegation, Landing, LandingQueue, Plan, Verification
from cto.delegation.plans import running
from cto.models import Fact, NotedDecision, Visit
from tests.delegation.desk import Desk, commit
from tests.delegation.teammates import teammate


def hours_ago(hours):
    return timezone.now() - timedelta(hours=hours)


def leave_for(hours):
    Visit.objects.update(seen_at=hours_ago(hours))


def titles(digest, name):
    return [item["title"] for item in digest[name]["items"]]


@pytest.fixture
def desk(project, owner, model, monkeypatch):
    monkeypatch.setenv("ADE_LOCAL_BASE_URL", f"{model.address}/v1")
    return Desk(project, owner)


def worker(desk, title, *verdicts, reported=True):
    started = desk.call("work.spawn", title=title, provider="api", modelId="local/alpha")
    delegation = Delegation.objects.get(pk=started["sessionId"])
    about = {"commit": commit(delegation.lane.folder, work=title), "attempt": 1, "passed_on": True, "reason": "Why."}
    for verdict in verdicts:
        delegation.verifications.create(verdict=verdict, reported_at=timezone.now() if reported else None, **about)
    return delegation


def landing(delegation, status, hours=1):
    queue, _ = LandingQueue.objects.get_or_create(project=delegation.lane.project, branch="main")
    about = {"commit": Verification.objects.filter(delegation=delegation).last().commit, "reason": "It conflicts."}
    Landing.objects.create(queue=queue, lane=delegation.lane, status=status, ended_at=hours_ago(hours), **about)


def test_an_absence_is_some_hours_in_which_something_happened_and_it_stays_until_dismissed(desk):
    def visit(who=desk):
        digest = who.call("cto.noteVisit")["digest"]
        return digest and titles(digest, "decided")

    desk.call("cto.saveMemory", fact="Prices are cents.")
    assert visit() is None  # the first
    leave_for(3)
    assert visit() is None
    Fact.objects.update(created_at=hours_ago(50))
    leave_for(30)
    assert visit() is None
    desk.call("cto.saveMemory", fact="We ship on Fridays.")
    assert visit() is None  # the empty absence is over, and this happened in plain sight

    viewer = teammate(desk, Role.VIEWER)
    visit(viewer)
    leave_for(60)
    both = ["We ship on Fridays.", "Prices are cents."]
    assert titles(desk.call("cto.getDigest"), "decided") == both  # as the CTO asks, when the page was not opened
    assert [visit(), visit()] == [both, both]
    desk.call("cto.dismissDigest")
    assert [visit(), visit(viewer)] == [None, both]
    assert titles(desk.call("cto.getDigest"), "decided") == both[:1]
    assert titles(desk.call("cto.getDigest", hours=51), "decided") == both


def test_it_tells_what_landed_and_what_is_still_failing(desk, project):
    landing(worker(desk, "Long ago", "verified"), "landed", hours=30)
    landing(second_try := worker(desk, "Second try", "failed", "verified"), "conflict", hours=2)
    landing(second_try, "landed")
    landing(worker(desk, "Clashing", "verified"), "conflict")
    broken = worker(desk, "Broken", "failed")
    worker(desk, "Trying again", "failed", reported=False)
    worker(desk, "Ready", "verified")
    digest = desk.call("cto.getDigest")
    assert [titles(digest, name) for name in ("landed", "failed", "waiting")] == [
        ["Second try"],
        ["Broken", "Clashing"],
        ["Ready"],
    ]
    first = digest["failed"]["items"][0]
    assert (first["detail"], first["url"]) == ("Failed. Why.", f"/work?project={project.pk}&chat={broken.pk}&tab=proof")
    assert titles(teammate(desk, Role.MEMBER).call("cto.getDigest"), "waiting") == []


def test_a_task_that_could_not_start_has_failed_and_work_that_was_dropped_or_landed_has_not(desk, project, owner):
    Delegation.objects.filter(pk=worker(desk, "Dropped", "failed").pk).update(is_called_off=True)
    Lane.objects.filter(pk=worker(desk, "Landed anyway", "inconclusive").lane_id).update(landed_at=timezone.now())
    tasks = [{"key": "form", "title": "The form", "prompt": "Do it."}]
    plan = Plan.objects.create(project=project, title="Gifts", tasks=tasks, approved_by=owner, budget_tokens=10**9)
    jobs.make_due(Plan, plan.pk)
    jobs.run(Plan, plan.pk, running.advance)  # no yes covers its task
    (item,) = desk.call("cto.getDigest")["failed"]["items"]
    assert (item["title"], item["url"]) == ("The form", f"/work?project={project.pk}&plan={plan.pk}")
    assert item["detail"].startswith("No worker could be started.")
    Plan.objects.update(start_failed_at=hours_ago(30))
    assert desk.call("cto.getDigest")["failed"]["total"] == 0


def test_decisions_link_to_their_source_and_each_list_is_bounded(desk, project, owner, converse):
    converse("We use Postgres.")
    for number in range(9):
        desk.call("cto.saveMemory", fact=f"Rule number {number} holds.")
    said = {"seat_id": project.pk, "author": "owner", "said_at": timezone.now(), "turn": Turn.objects.last()}
    NotedDecision.objects.create(statement="Postgres is the database.", **said)
    for gone in ({"dismissed": True}, {"overruled_by": "SQLite"}, {"kept_as": Fact.objects.first()}):
        NotedDecision.objects.create(statement="Not this", **said, **gone)
    plan = Plan.objects.create(project=project, title="Gift cards", tasks=[], approved_by=owner, status="done")
    used = {"input_tokens": 10, "output_tokens": 1, "cache_read_tokens": 0, "cache_write_tokens": 0}
    Spend.objects.all().delete()  # the turn's own
    for cost, hours in ((2, 1), (None, 2), (40, 30)):
        Spend.objects.create(project=project, cost_usd=cost, created_at=hours_ago(hours), **used)

    digest = desk.call("cto.getDigest")
    approved, noted, fact, *others = digest["decided"]["items"]
    assert (len(others), digest["decided"]["total"], titles(digest, "landed")) == (5, 11, ["Gift cards"])
    assert approved["url"].endswith(f"&plan={plan.pk}") and f"&turn={said['turn'].pk}&at=" in noted["url"]
    assert fact["url"] == f"/cto?project={project.pk}&fact={Fact.objects.last().pk}"
    assert [digest["spent"][name] for name in ("costUsd", "inputTokens", "unpricedRequests")] == [2, 20, 1]


def test_only_what_a_person_may_decide_waits_for_them(desk, project, owner, thread):
    drafts.propose(admit(owner, project.pk, Role.MEMBER), AllowHost(host="example.com"))
    desk.call("chat.requestAttention", sessionId=str(thread.pk), note="Which index?")
    people = (desk, teammate(desk, Role.MEMBER), teammate(desk, Role.VIEWER))
    assert [each.call("cto.getDigest")["waiting"]["total"] for each in people] == [2, 1, 0]
