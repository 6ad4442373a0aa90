from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from adeproj.accounts import devices, pairing, tokens, users
from adeproj.accounts.models import PairingCode, WrongPairingCode
from sync.telegram import links
from sync.telegram.models import Bot

PASSWORD, NEW = "plum trombone 7", "quiet harbour 12"
CHANGE = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile/15E148 Safari/604.1"


@pytest.fixture
def owner(owner):
    owner.set_password(PASSWORD)
    owner.save()
    return owner


def sign_in(client, password=PASSWORD, query="", name="owner"):
    return client.post(f"/sign-in{query}", {"username": name, "password": password})


def is_signed_in(client):
    return client.get("/account").status_code == 200


def test_five_wrong_passwords_lock_the_name_for_ten_minutes_but_not_its_links(owner, client):
    for name in ("owner", "Owner", "OWNER", "owneR"):
        assert "name or the password is wrong" in sign_in(client, "guessed secret", name=name).text
    assert [sign_in(client, password).status_code for password in ("guessed secret", PASSWORD)] == [429, 429]
    assert not is_signed_in(client)
    assert "guessed" not in str([*AccessAttempt.objects.values()])
    (linked := Client()).post(f"/sign-in/{tokens.create_sign_in_code(owner)}")
    assert is_signed_in(linked)


def test_a_lock_lapses(owner, client):
    for _ in range(5):
        sign_in(client, "guess")
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=11))
    sign_in(client)
    assert is_signed_in(client)


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/chats%3Fa%3D1", "/chats?a=1"), ("//example.com", "/cto"), ("sign-out", "/cto")]
)
def test_it_leads_on_to_the_servers_own_pages_only(owner, client, wanted, reached):
    assert sign_in(client, query=f"?next={wanted}").url == reached


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_and_apps_out(owner, client, run):
    sign_in(client), sign_in(other := Client())
    token, new = tokens.create_token(owner), {"new_password1": NEW, "new_password2": NEW}
    pairing.pair_app(owner, "3f2a", "An app")
    assert "not your password" in client.post("/account/password", new | {"old_password": "guess"}).text
    client.post("/account/password", new | {"old_password": PASSWORD})
    assert (is_signed_in(client), is_signed_in(other), tokens.user_for_token(token)) == (True, False, owner)
    assert [device["kind"] for device in run("devices.list")["devices"]] == ["browser", "token"]
    assert sign_in(other, NEW).status_code == 302


def test_a_first_password_signs_nothing_out(db, client):
    user = users.add_user("newcomer")
    client.post(f"/sign-in/{tokens.create_sign_in_code(user)}")
    (phone := Client()).post("/pair", {"code": pairing.start(user)[0]})
    _, secret = pairing.pair_app(user, "3f2a", "An app")
    assert "signs nothing out" in client.get("/account/password").text
    assert client.post("/account/password", CHANGE).status_code == 302
    assert (is_signed_in(client), is_signed_in(phone), tokens.user_for_token(secret)) == (True, True, user)


def test_guesses_at_the_old_password_count_and_pairing_does_not_wipe_them(owner, client, caplog):
    sign_in(client)
    for _ in range(4):
        assert client.post("/account/password", CHANGE | {"old_password": "guessed"}).status_code == 200
    Client().post("/pair", {"code": pairing.start(owner)[0]})
    pages = [client.post("/account/password", CHANGE | {"old_password": old}) for old in ("guessed", PASSWORD)]
    assert [(page.status_code, "Password for owner" in page.text) for page in pages] == [(429, True)] * 2
    owner.refresh_from_db()
    assert owner.check_password(PASSWORD)
    assert not any(word in str([*AccessAttempt.objects.values()]) for word in ("guessed", "harbour"))
    assert {record.name for record in caplog.records} == {"sync.entry.pages"}


@pytest.mark.parametrize("end", ["revoked", "password changed"])
def test_unused_codes_end(owner, client, run, end):
    sign_in(client)
    token = tokens.device_for_token(tokens.create_token(owner))
    digits, link_code = pairing.start(owner)[0], links.new_code(owner)
    if end == "revoked":
        run("devices.revoke", id=token.pk)
    else:
        client.post("/account/password", CHANGE)
    assert Client().post("/pair", {"code": digits}).status_code == 403
    assert links.redeem(Bot.objects.create(id=1), link_code, 7, "someone") is None


def test_the_admin_has_no_ways_of_its_own(owner, client):
    sign_in(client)
    assert client.post("/admin/password_change/", CHANGE).url == "/account/password"
    assert "signed-out.js" in client.post("/admin/logout/", follow=True).text
    assert not owner.devices.exists()


def test_the_case_of_a_name_counts_only_where_it_tells_two_apart(owner, client):
    assert sign_in(client, name="Owner").status_code == 302
    users.add_user("Owner")
    assert [sign_in(Client(), name=name).status_code for name in ("Owner", "owner")] == [200, 302]


def test_a_user_is_found_in_any_letter_case_of_any_alphabet(owner):
    user = users.add_user("Ölaf")
    assert [users.find_user(name) for name in ("OWNER", "ölaf", "ÖLAF")] == [owner, user, user]


def test_a_session_in_use_is_renewed_with_its_cookie_once_a_day(owner, client):
    sign_in(client)
    Session.objects.update(expire_date=timezone.now() + timedelta(days=1))
    first, second = (client.post("/api/v1/commands/account.get", {}, "application/json") for _ in range(2))
    assert (first.cookies["ade_session"]["max-age"], "ade_session" in second.cookies) == (90 * 86400, False)
    assert Session.objects.get().expire_date > timezone.now() + timedelta(days=89)
    assert devices.devices_of(owner).count() == 1


def test_a_fresh_link_replaces_a_forgotten_password_once(owner, client):
    assert "Forgot your password" in client.get("/sign-in").text
    assert client.post(f"/sign-in/{tokens.create_sign_in_code(owner)}?next=/cto").url == "/cto"
    assert client.post(f"/sign-in/{tokens.create_sign_in_code(owner)}").url == "/account/password"
    assert client.post("/account/password", {"new_password1": NEW, "new_password2": NEW}).status_code == 302
    assert "old_password" in client.get("/account/password").context["form"].fields


def test_devices_are_listed_until_they_sign_out_or_are_revoked(owner, client, run, teammate):
    sign_in(client), sign_in(phone := Client(headers={"User-Agent": IPHONE}))
    run("devices.createToken", name="Backups")
    _, paired, token = run("devices.list")["devices"]
    assert (paired["kind"], paired["name"], token["name"]) == ("phone", "Safari on iPhone", "Backups")
    assert "no such device" in run("devices.revoke", teammate("helper", "owner"), id=paired["id"])
    client.post("/sign-out")
    assert run("devices.revoke", id=paired["id"])["devices"] == [token]
    assert not is_signed_in(phone)


def test_a_code_pairs_one_browser_within_ten_minutes(client, run):
    replaced, code = (run("devices.startPairing")["code"] for _ in range(2))
    assert client.post("/pair", {"code": replaced}).status_code == 403
    client.post("/pair", {"code": f"{code[:3]} {code[3:]}"})
    assert is_signed_in(client)
    assert Client().post("/pair", {"code": code}).status_code == 403
    late = run("devices.startPairing")["code"]
    PairingCode.objects.update(expires_at=timezone.now())
    assert Client().post("/pair", {"code": late}).status_code == 403


@pytest.mark.parametrize("guessers", [["10.0.0.1"] * 5, [f"10.0.1.{number}" for number in range(25)]])
def test_wrong_codes_lock_an_address_out_and_many_lock_everyone_out(owner, guessers):
    code, _ = pairing.start(owner)
    for address in guessers:
        with pytest.raises(pairing.WrongCode):
            pairing.redeem("wrong", address)
    with pytest.raises(pairing.LockedOut):
        pairing.redeem(code, "10.0.0.1")
    WrongPairingCode.objects.update(tried_at=timezone.now() - timedelta(minutes=11))
    assert pairing.redeem(code, "10.0.0.1") == owner
