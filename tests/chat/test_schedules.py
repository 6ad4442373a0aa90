from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.chat.models import Schedule, Turn
from adeproj.chat.turns.schedules.services import fire_due
from adeproj.commands.dispatch import dispatch
from adeproj.projects.team.roles import set_role
from tests.support.model_server import Reply
from tests.support.personal import Personal
from tests.support.waiting import until

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def call(owner, project, thread, time_machine):
    time_machine.move_to(datetime(2027, 1, 4, 12, tzinfo=UTC), tick=False)

    def call(action, user=owner, **args):
        request = {"args": {"sessionId": str(thread.pk), **args}, "projectId": str(project.pk)}
        reply = dispatch(user, f"chat.{action}", request).body
        return reply.get("result") or reply["error"]["message"]

    return call


def fired():
    """The messages that are sent now. They are answered at once."""
    fire_due()
    texts = list((sent := Turn.objects.filter(origin="schedule", status="queued")).values_list("text", flat=True))
    sent.update(status="completed")
    return texts


@pytest.mark.parametrize(
    ("day", "daily", "hours"), [((2027, 3, 28), "03:00+0200", 23), ((2027, 10, 31), "02:30+0200", 25)]
)
def test_case_20_across_a_change_of_the_clocks(call, owner, time_machine, day, daily, hours):
    users.set_time_zone(owner, BERLIN.key)
    midnight = datetime(*day, tzinfo=BERLIN)
    time_machine.move_to(now := midnight.astimezone(UTC) - timedelta(minutes=10), tick=False)
    call("createScheduledWork", prompt="daily", cron="30 2 * * *")
    call("createScheduledWork", prompt="hourly", cron="0 * * * *")
    runs = []
    while (now := now + timedelta(minutes=10)) < midnight + timedelta(days=1):
        time_machine.move_to(now + timedelta(seconds=1), tick=False)
        runs += [(text, f"{now.astimezone(BERLIN):%H:%M%z}") for text in fired()]
    assert [at for text, at in runs if text == "daily"] == [daily]
    assert sum(text == "hourly" for text, _ in runs) == hours


def test_it_catches_up_once_and_does_not_pile_up_behind_its_last_message(call, time_machine):
    call("createScheduledWork", prompt="Report", cron="0 * * * *")
    time_machine.shift(timedelta(days=3))
    assert (fired(), fired()) == (["Report"], [])
    for _ in range(3):
        time_machine.shift(timedelta(hours=1))
        fire_due()
    assert fired() == ["Report"]


def test_a_pause_skips_what_recurs_and_delays_what_comes_once(call, time_machine):
    hourly = call("createScheduledWork", prompt="hourly", cron="0 * * * *", timeZone="UTC")["item"]
    call("createScheduledWork", prompt="once", delaySeconds=60)
    assert call("setScheduledWorkPaused", paused=True)["nextWakeAt"] is None
    time_machine.shift(timedelta(minutes=90))
    assert fired() == []
    call("setScheduledWorkPaused", paused=False)
    assert (fired(), call("listScheduledWork")["nextWakeAt"]) == (["once"], "2027-01-04T14:00:00.000Z")
    call("cancelScheduledWork", scheduleId=hourly["id"])
    time_machine.shift(timedelta(days=1))
    assert (fired(), {item["status"] for item in call("listScheduledWork")["items"]}) == (
        [],
        {"completed", "cancelled"},
    )


def test_one_that_crashes_is_put_off_and_holds_up_no_other(call, time_machine):
    broken = call("createScheduledWork", prompt="broken", cron="* * * * *")["item"]
    Schedule.objects.filter(pk=broken["id"]).update(time_zone="Dropped/Zone")
    call("createScheduledWork", prompt="sound", delaySeconds=90)
    time_machine.shift(100)
    assert fired() == ["sound"]
    assert Schedule.objects.get(pk=broken["id"]).next_at > datetime.now(UTC)


def test_it_ends_when_its_creator_may_no_longer_write(call, project, time_machine):
    set_role(project, member := users.add_user("member"), Role.MEMBER)
    call("createScheduledWork", member, prompt="Report", delaySeconds=1)
    set_role(project, member, Role.VIEWER)
    time_machine.shift(2)
    assert fired() == []
    assert "member role" in call("listScheduledWork")["items"][0]["problem"]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda project, user: set_role(project, user, None), "cancelled"),
        (lambda project, user: set_role(project, user, Role.VIEWER), "cancelled"),
        (lambda project, user: users.update_user(user, admin=False, active=False), "cancelled"),
        (lambda project, user: set_role(project, user, Role.OWNER), "scheduled"),
    ],
    ids=["removed", "demoted", "deactivated", "promoted"],
)
def test_a_loss_of_rights_ends_that_persons_schedules_at_once(call, project, change, status):
    set_role(project, member := users.add_user("member"), Role.MEMBER)
    call("createScheduledWork", member, prompt="Theirs", cron="0 9 1 1 *")
    call("createScheduledWork", prompt="Mine", cron="0 9 1 1 *")
    change(project, member)
    listed = {item["prompt"]: item["status"] for item in call("listScheduledWork")["items"]}
    assert listed == {"Theirs": status, "Mine": "scheduled"}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({}, "either cron or delaySeconds"),
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "61 * * * *"}, "Bad minute"),
        ({"cron": "0 0 30 2 *"}, "Bad day-of-month"),
        ({"cron": "0 9 * * *", "timeZone": "Mars/Olympus"}, "no time zone"),
        ({"delaySeconds": 5, "recurring": True}, "comes once"),
        ({"delaySeconds": 5, "prompt": " "}, "empty"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(call, args, cause):
    assert cause in call("createScheduledWork", **{"prompt": "Report"} | args)


def test_it_outlives_a_kill_and_fires_once_among_two_workers(new_product, model):
    chat = Personal(product := new_product("team").start())
    for number in range(10):
        chat.call("chat.createScheduledWork", {"prompt": f"Reminder {number}.", "delaySeconds": 1})
    chat.call("chat.setScheduledWorkPaused", {"paused": True})
    product.kill()
    product.spawn("worker")
    product.start()
    until(lambda: product.log.read_text().count(" is running.") == 5, "both workers run")
    chat.call("chat.setScheduledWorkPaused", {"paused": False})
    until(lambda: len(chat.events("done")) >= 10, "all are answered")
    chat.settle()
    asked = [each["text"] for each in chat.call("chat.read")["entries"] if each["role"] == "user"]
    assert sorted(asked) == [f"Reminder {number}." for number in range(10)]


def test_case_15_a_send_from_a_schedule_waits_for_a_yes(embedded, model, mailbox):
    cto = embedded.new_project().open()
    email = {"to": ["team@example.com"], "subject": "Report", "body": "All is well."}
    model.on("Mail the report", Reply(calls=[("sendEmail", email)]))
    cto.call("chat.createScheduledWork", {"prompt": "Mail the report", "delaySeconds": 1})
    until(lambda: len(cto.events("done")) == 2, "it is answered")
    assert ([each["status"] for each in cto.call("walls.listRequests")["requests"]], mailbox.envelopes) == (
        ["held"],
        [],
    )
    assert "scheduled earlier" in model.turns("Mail the report")[0].conversation
