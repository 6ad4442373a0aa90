import pytest
import schemathesis
from django.test import Client

from adeproj.accounts import tokens, users
from adeproj.commands.registry import COMMANDS


@pytest.fixture
def post(client, owner, project):
    def post(action, args=None, *, user=owner, body=None, **fields):
        body = body or {"args": args or {}, "projectId": str(project.id), **fields}
        headers = {"Authorization": f"Bearer {tokens.create_token(user)}"} if user else {}
        return client.post(f"/api/v1/commands/{action}", body, "application/json", headers=headers)

    return post


@pytest.mark.parametrize(
    ("action", "options", "status", "hint"),
    [
        ("cto.dance", {}, 404, "no command 'cto.dance'"),
        ("cto.getState", {"projectId": None}, 400, "needs a projectId"),
        ("cto.getState", {"projectId": "nonsense"}, 404, "no such project"),
        ("cto.getState", {"body": "{"}, 400, "JSON parse error"),
        ("cto.getState", {"body": "[1]"}, 400, "valid dictionary"),
        ("cto.getState", {"body": "[" * 100_000}, 400, "nested too deeply"),
        ("cto.getState", {"args": {"recentLimit": 501}}, 400, "recentLimit: Input should be less than or equal to 500"),
        ("cto.saveMemory", {"args": {"fact": "a\x00"}}, 400, "NUL"),
        ("cto.saveMemory", {"args": {"fact": "x" * 2001}}, 400, "the limit is 2000"),
        ("cto.saveMemory", {"args": {"fact": "x" * 17_000_000}}, 400, "too large"),
        ("cto.updateMemory", {"args": {"memory": "", "baseRevision": 9}}, 409, "no revision 9"),
        ("cto.updateIdentity", {"args": {"patch": {"personality": "grumpy"}}}, 400, "'hands_on'"),
        ("cto.updateIdentity", {"args": {"patch": {"nmae": "x"}}}, 400, "can't be set: nmae"),
        ("projects.add", {"args": {"root": "relative"}}, 400, "absolute path"),
        ("providers.saveSetting", {"args": {"name": "ADE_LOCAL_BASE_URL", "value": "localhost"}}, 400, "such as http"),
    ],
)
def test_bad_input_is_refused_with_its_cause(post, action, options, status, hint):
    response = post(action, **options)
    assert (response.status_code, response.json()["ok"]) == (status, False)
    assert hint in response.json()["error"]["message"]


def test_a_repeated_command_id_gets_the_first_reply_even_a_refusal(post):
    refused = post("cto.saveMemory", {"fact": " "}, commandId="a").json()
    assert post("cto.saveMemory", {"fact": "Fine"}, commandId="a").json() == refused
    assert post("cto.resetOnboarding", commandId="a").status_code == 409


def test_a_deactivated_users_token_stops_working(post):
    user = users.add_user("gone")
    users.update_user(user, admin=False, active=False)
    assert post("projects.list", user=user).status_code == 401


def test_a_cookie_needs_the_csrf_token(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner)
    token = browser.get("/cto").context["boot"]["csrfToken"]

    def status(**headers):
        return browser.post("/api/v1/commands/projects.list", {}, "application/json", headers=headers).status_code

    assert (status(), status(x_csrftoken=token)) == (403, 200)
    assert status(x_csrftoken=token, origin="https://example.com") == 403


def test_a_sign_in_link_needs_a_press_and_works_once(owner):
    link = f"/sign-in/{tokens.create_sign_in_code(owner)}"
    assert Client().get("/cto").url == "/sign-in?next=/cto"
    preview = Client(enforce_csrf_checks=True)
    assert [fetch(link).status_code for fetch in (preview.get, preview.head, preview.post)] == [200, 200, 403]
    assert preview.get("/cto").url == "/sign-in?next=/cto"
    page = Client().post(link, follow=True)
    assert page.request["PATH_INFO"] == "/cto"
    assert "default-src 'none'" in page["Content-Security-Policy"]
    assert "unsafe" not in page["Content-Security-Policy"]
    assert Client().get(link).status_code == Client().post(link).status_code == 403


def test_the_openapi_schema_is_valid_and_lists_every_command(client, db):
    document = client.get("/api/v1/openapi.json").json()
    schemathesis.openapi.from_dict(document).validate()
    assert set(document["paths"]) == {f"/api/v1/commands/{name}" for name in COMMANDS}
