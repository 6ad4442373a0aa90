from datetime import timedelta

import pytest
from django.utils import timezone

from cto.orchestration.models import Alert
from sync.push.news import news_for


def listed(stage, **args):
    return [(each["priority"], each["title"]) for each in stage.call("cto.listOpenLoops", args)["loops"]]


def test_loops_are_ranked_changed_closed_and_reopened(stage):
    soon, later = (str(timezone.now().date() + timedelta(days=days)) for days in (2, 5))
    given = [("P2", "d", None), ("P1", "c", None), ("P1", "b", later), ("P1", "a", soon)]
    loops = {title: stage.call("cto.addOpenLoop", title=title, priority=p, due=due)["id"] for p, title, due in given}
    assert [title for _, title in listed(stage)] == ["a", "b", "c", "d"]
    assert stage.call("cto.updateOpenLoop", id=loops["a"], due=None, owner="Billing")["owner"] == "Billing"
    stage.call("cto.updateOpenLoop", id=loops["d"], priority="P0")
    stage.call("cto.closeOpenLoop", id=loops["c"], resolution="Paid")
    assert (listed(stage), listed(stage, closed=True)) == ([("P0", "d"), ("P1", "b"), ("P1", "a")], [("P1", "c")])
    assert stage.call("cto.updateOpenLoop", id=loops["c"], reopen=True)["closedAt"] is None
    assert "priority" in stage.refusal("cto.addOpenLoop", title="x", priority="P4")
    assert "between the years" in stage.refusal("cto.addOpenLoop", title="x", priority="P1", due="9999-12-31")


@pytest.mark.parametrize(
    ("priority", "changes"), [("P0", {3: "P0"}), ("P1", {7: "P0"}), ("P2", {21: "P1", 28: "P0"}), ("P3", {})]
)
def test_a_loop_with_no_date_escalates_by_its_priority_with_one_alert_per_change(stage, priority, changes):
    stage.call("cto.addOpenLoop", title="Renew", priority=priority)
    seen = {}
    for day in range(1, 40):
        stage.wait(days=1, seconds=1)
        if Alert.objects.count() > len(seen):
            seen[day] = listed(stage)[0][0]
    assert (seen, Alert.objects.count(), len(stage.alerts())) == (changes, len(changes), bool(changes))


def test_a_loop_is_overdue_after_its_day_in_the_projects_zone_and_stays_down_when_lowered(stage, owner):
    stage.call("projects.update", id=str(stage.project.pk), timeZone="Pacific/Auckland")
    stage.project.refresh_from_db()
    now = stage.project.local(began := timezone.now())
    loop = stage.call("cto.addOpenLoop", title="Secret plan", priority="P2", due=str(now.date()))
    to_midnight = now.replace(hour=23, minute=59, second=59).timestamp() - now.timestamp()
    stage.wait(seconds=to_midnight - 30)
    assert stage.alerts() == []
    stage.wait(seconds=32)
    assert stage.alerts() == ["The open loop “Secret plan” is overdue, and rose from P2 to P1."]
    assert [each.body for each in news_for(owner, began)] == ["An open loop is overdue."]
    assert "overdue)" in stage.call("cto.previewSystemPrompt")["prompt"]
    stage.call("cto.updateOpenLoop", id=loop["id"], priority="P2")
    stage.wait(days=1)
    assert (listed(stage), stage.alerts()) == ([("P2", "Secret plan")], [])
    stage.call("cto.closeOpenLoop", id=loop["id"])
    stage.wait(days=60)
    assert Alert.objects.count() == 1


def test_only_a_field_that_both_changed_is_a_conflict(stage):
    key = stage.call("cto.addOpenLoop", title="Renew", priority="P2")["id"]
    stage.call("cto.updateOpenLoop", id=key, title="Renew it", due="2030-01-01", base={"title": "Renew", "due": None})
    assert "“Renew it”" in stage.refusal("cto.updateOpenLoop", id=key, title="Cancel", base={"title": "Renew"})
    assert "“2030-01-01”" in stage.refusal("cto.updateOpenLoop", id=key, due="2031-01-01", base={"due": None})
    stage.call("cto.updateOpenLoop", id=key, title="Renew it", priority="P1", base={"title": "Renew", "priority": "P2"})
    assert listed(stage) == [("P1", "Renew it")]
