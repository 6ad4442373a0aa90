import socket
import time
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from adeproj.accounts import users
from adeproj.accounts.roles import Role
from adeproj.projects.team.roles import set_role
from adeproj.walls.acts.base import NotSent
from adeproj.walls.policy import policy_of
from linear.acts.issues import IssueComment
from linear.acts.issues.sender import send
from linear.api import tokens
from linear.loopback import CALLBACK, PORT
from linear.models import Credential, SignIn
from tests.support.fake_linear.site import rate_limit
from tests.support.waiting import until

STATUS = "cto.getLinearConnectionStatus"


def consent(started):
    """Where Linear sends the browser back to."""
    return httpx.get(started["authorizeUrl"]).headers["location"]


def answer_to(started):
    return dict(parse_qsl(urlsplit(consent(started)).query)) | {"sessionId": started["sessionId"]}


def sign_in(door, workspace, linear_site, **grant):
    door.call("cto.setLinearOAuthClient", {"clientId": workspace.organization["id"], "clientSecret": "client-s3cret"})
    answer = answer_to(door.call("cto.startLinearMobileOAuth", {"redirectUri": "ade://linear"}))
    vars(linear_site.grants[-1]).update(grant)
    assert door.call("cto.completeLinearMobileOAuth", answer)["authMode"] == "oauth"
    return linear_site.grants[-1]


def port_is_free():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) != 0


@pytest.fixture
def desk(unconnected, workspace):
    unconnected.call("cto.setLinearOAuthClient", clientId=workspace.organization["id"])
    return unconnected


def test_a_key_is_checked_when_it_is_saved_and_a_bad_one_replaces_nothing(unconnected, workspace):
    assert not unconnected.call(STATUS)["tokenStored"]
    assert "An owner can connect it" in unconnected.refusal("cto.searchLinearIssues")
    status = unconnected.call("cto.setLinearToken", token=f" {workspace.key}\r\n")
    assert (status["connected"], status["viewerName"], status["authMode"]) == (True, "Key holder", "manual")
    assert "does not accept this key" in unconnected.refusal("cto.setLinearToken", token="lin_api_wrong")
    assert "one word" in unconnected.refusal("cto.setLinearToken", token="lin_api_a\nHost: b")
    assert unconnected.call(STATUS, refresh=True)["connected"]
    workspace.key = "revoked in Linear"
    status = unconnected.call(STATUS, refresh=True)
    assert (status["tokenStored"], status["connected"], "connect it again" in status["message"]) == (True, False, True)


def test_no_secret_is_stored_plainly_given_back_or_logged(desk, workspace, linear_site, caplog):
    caplog.set_level("DEBUG")
    desk.call("cto.setLinearToken", token=workspace.key)
    stored = "".join(connection.connection.iterdump())
    grant = sign_in(desk, workspace, linear_site)
    shown = [desk.call(action) for action in (STATUS, "cto.getLinearSettings", "cto.getLinearQuickView")]
    everything = stored + "".join(connection.connection.iterdump()) + str(shown) + caplog.text
    assert "Key holder" in stored
    assert not [each for each in (workspace.key, grant.access, grant.refresh, "client-s3cret") if each in everything]


def test_the_servers_callback_takes_only_the_right_state_in_the_starters_browser(desk, client, owner):
    started = desk.call("cto.startLinearOAuth", callback="server")
    back, session = consent(started), {"sessionId": started["sessionId"]}
    stranger = Client()
    assert stranger.get(back).status_code == 401
    stranger.force_login(users.add_user("stranger"))
    client.force_login(owner)
    assert (stranger.get(back).status_code, client.get(f"{back}x").status_code) == (400, 400)
    assert (desk.call("cto.getLinearOAuthSession", session)["status"], desk.call(STATUS)["connected"]) == (
        "pending",
        False,
    )
    assert client.get(back).url == client.get(back).url == f"/linear?project={desk.project.pk}"
    assert (desk.call("cto.getLinearOAuthSession", session)["status"], desk.call(STATUS)["connected"]) == (
        "completed",
        True,
    )


def test_a_sign_in_fails_if_it_is_late_denied_mixed_up_or_its_owner_was_demoted(desk, client, owner):
    late, denied, first, second = (answer_to(desk.call("cto.startLinearMobileOAuth")) for _ in range(4))
    SignIn.objects.filter(pk=late["sessionId"]).update(expires_at=timezone.now())
    assert "ten minutes" in desk.refusal("cto.completeLinearMobileOAuth", late)
    client.force_login(owner)
    assert "&lt;b&gt;denied" in client.get("/oauth/callback", {"state": denied["state"], "error": "<b>denied"}).text
    assert "no sign-in that you began" in desk.refusal(
        "cto.completeLinearMobileOAuth", first | {"state": second["state"]}
    )
    assert "invalid_grant" in desk.refusal("cto.completeLinearMobileOAuth", first | {"code": second["code"]})
    states = [desk.call("cto.getLinearOAuthSession", sessionId=each["sessionId"]) for each in (late, denied, first)]
    assert [each["status"] for each in states] == ["expired", "failed", "failed"]
    set_role(desk.project, users.add_user("heir"), Role.OWNER)
    set_role(desk.project, owner, Role.MEMBER)
    assert (client.get("/oauth/callback", second).status_code, desk.call(STATUS)["connected"]) == (403, False)


def test_the_loopback_port_is_open_only_while_a_sign_in_waits(product, workspace):
    cto = product.new_project()
    assert "no OAuth client" in cto.refusal("cto.startLinearOAuth")
    cto.call("cto.setLinearOAuthClient", {"clientId": workspace.organization["id"]})
    with socket.create_server(("127.0.0.1", PORT)):
        assert "19836 is in use" in cto.refusal("cto.startLinearOAuth")
    back = consent(cto.call("cto.startLinearOAuth"))
    assert (back.partition("?")[0], httpx.get(f"{back}x").status_code) == (CALLBACK, 400)
    assert ("Linear is connected" in httpx.get(back).text, cto.call(STATUS)["connected"]) == (True, True)
    until(port_is_free, "the port is closed")


@pytest.mark.parametrize("known", [True, False])
def test_an_expired_token_is_renewed_though_the_client_was_cleared(desk, workspace, linear_site, known):
    grant = sign_in(desk, workspace, linear_site)
    assert desk.call("cto.clearLinearOAuthClient")["clientId"] is None
    grant.access = ""
    Credential.objects.update(expires_at=timezone.now() + timedelta(days=not known))
    assert (len(desk.call("cto.searchLinearIssues")["issues"]), grant.refreshes) == (1, 1)


@pytest.mark.parametrize("reply", [(503, {}, {}), (401, {"error": "invalid_client"}, {}), (200, "<html>", {})])
def test_only_invalid_grant_disconnects(desk, workspace, linear_site, reply):
    grant = sign_in(desk, workspace, linear_site, before_refresh=lambda: reply)
    grant.access = ""
    desk.refusal("cto.searchLinearIssues")
    grant.before_refresh = None
    assert desk.call("cto.searchLinearIssues")["issues"]
    grant.revoke()
    assert "Linear has ended" in desk.refusal("cto.getLinearProjects")
    status = desk.call(STATUS)
    assert (status["tokenStored"], status["connected"], "connect it again" in status["message"]) == (False, False, True)


@pytest.mark.parametrize("down", [False, True])
def test_disconnecting_revokes_or_says_that_it_could_not(desk, workspace, linear_site, down):
    grant, workspace.down = sign_in(desk, workspace, linear_site), down
    status = desk.call("cto.clearLinearToken")
    assert (status["tokenStored"], bool(grant.refresh), bool(status["message"])) == (False, down, down)


@pytest.mark.parametrize(("reply", "said"), [((503, {}, {}), "HTTP 503"), (rate_limit(10**6), "rate limited")])
def test_a_write_whose_token_could_not_be_renewed_surely_did_not_leave(desk, workspace, linear_site, reply, said):
    sign_in(desk, workspace, linear_site, before_refresh=lambda: reply).access = ""
    about = {"workspace_id": workspace.organization["id"], "issue_id": workspace.issues[0]["id"], "identifier": "ENG-1"}
    with pytest.raises(NotSent, match=said):
        send(IssueComment(**about, body="Hello"), policy_of(desk.project.pk))


def test_tokens_that_are_renewed_during_a_disconnection_are_revoked_too(desk, workspace, linear_site, monkeypatch):
    grant, post = sign_in(desk, workspace, linear_site), tokens.post

    def disconnect_before_the_answer_arrives(path, **request):
        response = post(path, **request)
        if path == "/oauth/token":
            desk.call("cto.clearLinearToken")
        return response

    grant.access = ""
    monkeypatch.setattr(tokens, "post", disconnect_before_the_answer_arrives)
    assert "not connected" in desk.refusal("cto.searchLinearIssues")
    assert (grant.refreshes, grant.access, grant.refresh) == (1, "", "")


@pytest.mark.parametrize("mode", ["manual", None])
def test_a_sign_in_that_was_left_waiting_does_not_undo_a_later_choice(desk, workspace, mode):
    left = answer_to(desk.call("cto.startLinearMobileOAuth"))
    desk.call(*(("cto.setLinearToken", {"token": workspace.key}) if mode else ("cto.clearLinearToken",)))
    assert desk.call("cto.getLinearOAuthSession", sessionId=left["sessionId"])["status"] == "failed"
    assert "changed after this sign-in began" in desk.refusal("cto.completeLinearMobileOAuth", left)
    assert desk.call(STATUS)["authMode"] == mode


def test_case_18_five_processes_meet_an_expired_token_and_one_refreshes(product, workspace, linear_site, forks):
    cto = product.new_project()
    grant = sign_in(cto, workspace, linear_site)
    linear_site.refused.clear()

    def hold_until_all_have_met_it():
        until(lambda: len(linear_site.refused) >= 5, "all five have tried the old token", 14)
        time.sleep(0.3)  # in which a second refresh would arrive

    grant.access, grant.before_refresh = "", hold_until_all_have_met_it
    command = [product.program, "linear", "show", "ENG-1"]
    racers = [forks.start(command, product.env, cto.root, product.log) for _ in range(5)]
    assert ([racer.wait() for racer in racers], grant.refreshes) == ([0] * 5, 1)
    assert (cto.call(STATUS, {"refresh": True})["message"], grant.refreshes) == (None, 1)
