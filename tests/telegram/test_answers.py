"""Which answers go to Telegram."""

import pytest
from django.utils import timezone

from adeproj.chat.models import Turn
from adeproj.chat.transcript import eventlog
from adeproj.chat.transcript.events import Done, SystemNotice, Text
from adeproj.chat.turns import queue, recovery, roster
from cto.attention import probe_attention
from sync.push.news import news_for
from sync.telegram import links, running
from sync.telegram.models import Bot


@pytest.fixture
def link(owner, thread):
    return links.redeem(Bot.objects.create(id=1), links.new_code(owner), 7, "someone")


@pytest.fixture
def send(link, thread, owner):
    def send(origin="", *, by_telegram=False):
        turn = queue.send_message(thread.pk, owner, "Hello", origin=origin)
        if by_telegram:
            link.awaited.create(turn=turn)
        return turn

    return send


def answer(turn, text, status="completed", joined=()):
    session = eventlog.lock_session(turn.session_id)
    Turn.objects.filter(pk=turn.pk).update(status=status)
    for steer in joined:
        Turn.objects.filter(pk=steer.pk).update(status=Turn.Status.JOINED, steers=turn)
        eventlog.append(session, steer, [Done(status=status)])
    eventlog.append(session, turn, [Text(item_id=str(turn.pk), text=text), Done(status=status)])


def told(link):
    for _ in range(2):  # nothing may come twice
        running._collect_news(link.bot)
    return [each.body["text"] for each in link.outgoing.all()]


@pytest.mark.parametrize("begun_by_telegram", [False, True])
def test_a_steered_message_gets_the_running_turns_answer_once(link, send, begun_by_telegram):
    answer(send(by_telegram=begun_by_telegram), "Both done", joined=[send(by_telegram=True)])
    assert told(link) == ["Both done"]


def test_a_restored_message_gets_its_answer(link, send, thread):
    send(by_telegram=True), send()
    for _ in range(2):
        _, cancelled = recovery.interrupt(thread.pk, clear_queue=True)
        told(link)
        by_telegram, by_page = recovery.restore(thread.pk, cancelled[0].recovery_id)
    answer(by_telegram, "For the phone"), answer(by_page, "For the page")
    assert told(link) == ["The answer was stopped.", "The answer was stopped.", "For the phone"]


@pytest.mark.parametrize(
    ("origin", "by_telegram", "is_told"),
    [("", False, False), ("nudge", False, False), ("", True, True), ("verdict", False, True), ("bus", False, True)],
)
def test_a_continuation_goes_where_the_turn_before_it_went(link, send, origin, by_telegram, is_told):
    answer(cut_off := send(origin, by_telegram=by_telegram), "Half", "interrupted")
    told(link)
    answer(queue.continue_turn(eventlog.lock_session(cut_off.session_id), cut_off, "Go on"), "The rest")
    assert told(link) == (["Half", "The answer was stopped.", "The rest"] if is_told else [])


def test_a_fault_with_one_link_holds_up_no_other(link, send, django_user_model):
    other = link.bot.links.create(user=django_user_model.objects.create(username="other"), chat_id=8)
    answer(broken := send(by_telegram=True), "Lost")
    broken.events.filter(type="text").update(body={})
    other.awaited.create(turn=(sound := send()))
    answer(sound, "Arrived")
    assert (told(other), told(link)) == (["Arrived"], [])


def test_the_badge_push_and_telegram_agree_on_a_raised_hand_and_on_what_a_cap_holds(link, send, thread, owner):
    before = timezone.now()
    Turn.objects.filter(pk__in=[send().pk, send().pk]).update(status=Turn.Status.HELD)
    roster.raise_hand(eventlog.lock_session(thread.pk), "Which *port*?")
    headlines = ["An agent asks for a person.", "A spending cap holds a message."]
    assert probe_attention(thread.project_id).count == 3
    assert list({each.key: each.body for each in news_for(owner, before)}.values()) == headlines
    hand, held = told(link)
    assert hand.startswith(f"{headlines[0]}\nnote: Which *port*?")
    assert (held.startswith(headlines[1]), held.endswith(f"/cto?project={thread.project_id}")) == (True, True)


def test_text_that_a_retry_replaced_is_left_out(link, send):
    turn = send(by_telegram=True)
    retry = SystemNotice(notice_kind="retry", message="It broke off.", discarded_items=["half"])
    eventlog.append(eventlog.lock_session(turn.session_id), turn, [Text(item_id="half", text="Drop it, but"), retry])
    answer(turn, "Back it up first.")
    assert told(link)[-1] == "Back it up first."
