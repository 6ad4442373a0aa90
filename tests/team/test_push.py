import time

import pytest
from django.utils import timezone

from adeproj.accounts import tokens
from adeproj.accounts.roles import Role
from sync.push import tasks
from sync.push.models import Delivery
from sync.push.sending import collect_news
from tests.support.model_server import Reply
from tests.support.personal import Personal
from tests.support.push_service import PushService
from tests.support.waiting import until

ASK = Reply(calls=[("askUser", {"questions": [{"question": "Which diagnosis?"}]})])


@pytest.fixture
def service():
    with PushService() as service:
        yield service


def test_cards_and_verdicts_arrive_encrypted_signed_once_and_without_their_words(new_product, service, model):
    def next_push(count):
        return until(lambda: service.pushes[count - 1 :], "it is pushed")[0]

    product = new_product(ADE_PUSH_ORIGINS=service.origin).start()
    cto, [device] = product.new_project().open(), product.call("devices.list")["devices"]
    status = product.call("push.subscribe", {"deviceId": device["id"], **service.subscription})
    model.on("Decide", ASK)
    cto.send("Decide.")
    item = cto.pending()["itemId"]
    url = f"/cto?project={cto.project_id}&card={item}"
    assert next_push(1) == {"key": item, "title": "shop", "body": "The CTO needs an answer.", "url": url, "waiting": 1}
    claims, headers = service.claims(status["publicKey"]), service.requests[0][0]
    assert (claims["aud"], headers["TTL"], headers["Content-Encoding"]) == (service.origin, "86400", "aes128gcm")
    assert 0 < claims["exp"] - time.time() < 24 * 3600

    model.on("My health", Reply(calls=[("bash", {"command": "touch diagnosis"})]))
    (chat := Personal(product, product.token, title="My health")).send("My health")
    assert next_push(2)["url"].startswith(f"/chats/{chat.session_id}?card=")
    work = cto.call("work.spawn", {"title": "Hush", "initialPrompt": "Look around."})
    assert next_push(3)["url"] == f"/work?project={cto.project_id}&chat={work['sessionId']}&tab=proof"
    assert [push["waiting"] for push in service.pushes] == [1, 2, 2]
    assert not any(word in str(service.pushes) for word in ("diagnosis", "health", "Hush"))


@pytest.fixture
def subscribe(run, service, settings):
    settings.PUSH_ORIGINS = [service.origin]

    def subscribe(user, **changes):
        tokens.create_token(user)
        return run("push.subscribe", user, deviceId=user.devices.last().pk, **service.subscription | changes)

    return subscribe


@pytest.fixture
def draft(run, settings):
    settings.EMAIL_URL = "smtp://mail.invalid"
    return lambda subject: run("walls.draftEmail", to=["a@example.com"], subject=subject, body="Hello")["id"]


def look():
    collect_news()
    Delivery.objects.exclude(due_at=None).update(due_at=timezone.now())
    for key in Delivery.objects.values_list("pk", flat=True):
        tasks.deliver(str(key))


@pytest.mark.django_db(transaction=True)
def test_an_outage_is_waited_out_and_a_lapsed_subscription_is_dropped(run, owner, service, subscribe, draft):
    draft("Before it subscribed")
    subscribe(owner)
    service.statuses, first = [503, 429, 201, 410], draft("One")
    for _ in range(4):
        look()
    second = draft("Two")
    look(), look()
    assert [push["key"] for push in service.pushes] == [first] * 3 + [second]
    assert not run("push.getStatus", deviceId=owner.devices.get().pk)["subscribed"]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("end", "pushes"), [("nothing", 1), ("demoted", 0), ("revoked", 0), ("turned off", 0)])
def test_only_those_who_can_answer_are_told(run, teammate, service, subscribe, draft, end, pushes):
    subscribe(user := teammate("helper", Role.MEMBER))
    draft("One")
    device = user.devices.get().pk
    {
        "nothing": lambda: None,
        "demoted": lambda: run("team.setRole", name="helper", role="viewer"),
        "revoked": lambda: run("devices.revoke", user, id=device),
        "turned off": lambda: run("push.unsubscribe", user, deviceId=device),
    }[end]()
    look()
    assert len(service.pushes) == pushes


def test_only_a_browser_makers_service_and_a_real_key_are_taken(owner, subscribe, service):
    for endpoint in (
        "https://example.com/a",
        "https://fcm.googleapis.com.example.com/",
        f"{service.origin}@example.com/",
    ):
        assert "not a known one" in subscribe(owner, endpoint=endpoint)
    assert "not a public key" in subscribe(owner, keys={"p256dh": "B" * 87, "auth": "A" * 22})
    assert subscribe(owner, endpoint="https://web.push.apple.com/abc")["subscribed"]
