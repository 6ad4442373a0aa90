from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from adeproj.accounts import pairing, tokens
from adeproj.accounts.models import PairingCode, WrongPairingCode

PASSWORD, NEW = "plum trombone 7", "quiet harbour 12"
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile/15E148 Safari/604.1"


@pytest.fixture
def owner(owner):
    owner.set_password(PASSWORD)
    owner.save()
    return owner


def sign_in(client, password=PASSWORD, query=""):
    return client.post(f"/sign-in{query}", {"username": "owner", "password": password})


def is_signed_in(client):
    return client.get("/account").status_code == 200


def test_five_wrong_passwords_lock_the_name_for_ten_minutes_but_not_its_links(owner, client):
    for _ in range(4):
        assert "name or the password is wrong" in sign_in(client, "guessed secret").text
    assert [sign_in(client, password).status_code for password in ("guessed secret", PASSWORD)] == [429, 429]
    assert not is_signed_in(client)
    assert "guessed" not in str([*AccessAttempt.objects.values()])
    (linked := Client()).get(f"/sign-in/{tokens.create_sign_in_code(owner)}")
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


def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(owner, client, run):
    sign_in(client), sign_in(other := Client())
    token, new = tokens.create_token(owner), {"new_password1": NEW, "new_password2": NEW}
    assert "entered incorrectly" in client.post("/account/password", new | {"old_password": "guess"}).text
    client.post("/account/password", new | {"old_password": PASSWORD})
    assert (is_signed_in(client), is_signed_in(other), tokens.user_for_token(token)) == (True, False, owner)
    assert [device["kind"] for device in run("devices.list")["devices"]] == ["browser", "token"]
    assert sign_in(other, NEW).status_code == 302


def test_a_fresh_link_replaces_a_forgotten_password_once(owner, client):
    client.get(f"/sign-in/{tokens.create_sign_in_code(owner)}")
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
