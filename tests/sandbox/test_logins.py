"""A renewed token must reach the user's real login, since the old one no longer works. Nothing else may."""

import base64
import json
import time

import pytest

from adeproj.sandbox.confinement import Needs
from adeproj.sandbox.logins import formats as login_format
from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.product import CLAUDE, CODEX
from tests.support.token_host import TokenHost
from tests.support.waiting import until

FAR_OFF = 4102444800000
CLAUDES_FILE = ".claude/.credentials.json"


def claudes(access="first-access-token", refresh="refresh-token-0", expires=FAR_OFF, **others):
    login = {"accessToken": access, "refreshToken": refresh, "expiresAt": expires, "scopes": ["user:inference"]}
    return {"claudeAiOauth": login | others}


def jwt(expires):
    return f"e30.{base64.urlsafe_b64encode(json.dumps({'exp': expires}).encode()).decode().rstrip('=')}.x"


def codexs(access, refresh="refresh-token-0", account="one", at="2020-01-01T00:00:00Z"):
    tokens = {"id_token": jwt(1), "access_token": access, "refresh_token": refresh, "account_id": account}
    return {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": at}


def renewed(real, lent):
    result = login_format.renewed(json.dumps(real).encode(), json.dumps(lent).encode())
    return result and json.loads(result)


@pytest.fixture
def token_host(tmp_path):
    with TokenHost(tmp_path) as host:
        yield host
        host.shutdown()


@pytest.fixture
def logged_in(sandbox_works, new_product, model, token_host):
    """Starts a server whose account has this login and no key, and gives it with the login's file."""

    def start(name, login, **env):
        urls = {"ANTHROPIC_BASE_URL": model.address, "OPENAI_BASE_URL": f"{model.address}/v1"}
        product = new_product(models=False, **urls | token_host.env | env)
        (file := product.user_home / name).parent.mkdir()
        file.write_text(json.dumps(login))
        return product.start(), file

    return start


@pytest.mark.parametrize(
    "lent",
    [
        {},
        {"token": "other"},
        claudes("", "", 0),
        claudes("second", "", FAR_OFF + 1),
        claudes("second", "second", FAR_OFF - 1),
        claudes("second", ["second"], FAR_OFF + 1),
        claudes(subscriptionType="free"),
    ],
)
def test_a_blank_older_or_otherwise_changed_login_is_no_renewal(lent):
    assert renewed(claudes(), lent) is None


def test_another_accounts_tokens_are_no_renewal():
    assert renewed(codexs("first"), codexs("second", "second", "two", "2021-01-01T00:00:00Z")) is None


def test_a_renewal_brings_its_tokens_and_nothing_else():
    others = {"mcpOAuth": {"mail": {"accessToken": "for-mail"}}}
    lent = claudes("second", "third", FAR_OFF + 1, apiKeyHelper="touch x") | {"added": 1}
    assert renewed(claudes() | others, lent) == claudes("second", "third", FAR_OFF + 1) | others


def test_a_renewal_may_bring_the_refresh_tokens_end_forward():
    lent = claudes("second", "third", FAR_OFF + 1, refreshTokenExpiresAt=FAR_OFF - 1200)
    assert renewed(claudes(refreshTokenExpiresAt=FAR_OFF), lent) == lent


def test_a_link_left_in_place_of_a_login_is_not_followed(machine):
    login, other = machine.plant(machine.user / "login", "1"), machine.plant(machine.user / "other", "2")
    machine.run(f"ln -sf {other} ~/login", sandbox := machine.sandbox(Needs(logins={"login": login})))
    assert machine.run("cat ~/login", sandbox) == "1"
    assert (login.read_text(), other.read_text()) == ("1", "2")


def test_a_shell_neither_changes_the_real_login_nor_shows_it(logged_in, model):
    product, file = logged_in(CLAUDES_FILE, claudes() | {"mcpOAuth": {"mail": {"accessToken": "token-for-mail"}}})
    before = file.read_text()
    chat = product.new_project().new_chat(CLAUDE, permissionMode="full-auto")
    (chat.root / "newer.json").write_text(json.dumps(claudes("of-another", "of-another", FAR_OFF + 1)))
    script = f"cat ~/{CLAUDES_FILE}; cp newer.json ~/{CLAUDES_FILE}; until grep -q first ~/{CLAUDES_FILE}; do :; done"
    (chat.root / "swap.sh").write_text(script)
    model.on("Swap", Reply(calls=[shell("sh swap.sh")]))
    (result,) = chat.events("tool_result", chat.say("Swap it."))
    assert json.loads(result["result"]) == claudes("[masked]", "[masked]")
    assert file.read_text() == before


def test_two_chats_whose_claude_login_has_expired_renew_it_once(logged_in, model, token_host):
    product, file = logged_in(CLAUDES_FILE, claudes(expires=int(time.time() + 60) * 1000))
    project = product.new_project()
    chats = [project.new_chat(CLAUDE) for _ in range(2)]
    turns = [chat.send("Hello.") for chat in chats]
    assert [chat.ending(turn) for chat, turn in zip(chats, turns, strict=True)] == ["completed"] * 2
    until(lambda: json.loads(file.read_text())["claudeAiOauth"]["refreshToken"] == "refresh-token-1", "it is saved")
    for chat in chats:
        chat.say("Again.")
    assert {each.headers["authorization"] for each in model.turns("Again.")} == {"Bearer renewed-access-token"}
    assert token_host.presented == ["refresh-token-0"]
    until(lambda: [each.name for each in file.parent.iterdir()] == [file.name], "the lock is gone")


def test_a_renewal_waits_for_the_users_own_claude_and_takes_its_tokens(logged_in, model, token_host):
    product, file = logged_in(CLAUDES_FILE, claudes(expires=1))
    (lock := file.with_name(".oauth_refresh.lock")).mkdir()
    chat = product.new_project().new_chat(CLAUDE)
    turn = chat.send("Hello.")
    until(lambda: list(product.home.glob("homes/*/.claude/.oauth_refresh.lock")), "the chat's own begins to renew")
    file.write_text(json.dumps(claudes("the-users-own", "refresh-token-9")))
    lock.rmdir()
    assert chat.ending(turn) == "completed"
    assert model.turns("Hello.")[0].headers["authorization"] == "Bearer the-users-own"
    assert not token_host.presented


def test_a_refused_renewal_does_not_blank_the_real_login(logged_in, token_host):
    product, file = logged_in(CLAUDES_FILE, login := claudes(refresh="refresh-token-spent", expires=1))
    chat = product.new_project().new_chat(CLAUDE)
    chat.ending(chat.send("Hello."))
    product.kill()
    assert "refresh-token-spent" in token_host.presented
    assert json.loads(file.read_text()) == login


def test_two_chats_whose_codex_login_has_expired_renew_it_once(logged_in, token_host):
    token_host.access_token = jwt(FAR_OFF // 1000)
    product, file = logged_in(".codex/auth.json", codexs(jwt(1)))
    project = product.new_project()
    chats = [project.new_chat(CODEX) for _ in range(2)]
    turns = [chat.send("Hello.") for chat in chats]
    assert [chat.ending(turn) for chat, turn in zip(chats, turns, strict=True)] == ["completed"] * 2
    until(lambda: json.loads(file.read_text())["tokens"]["refresh_token"] == "refresh-token-1", "it is saved")
    assert token_host.presented == ["refresh-token-0"]


def test_a_login_serves_only_its_owner(logged_in, model):
    product, _ = logged_in(CLAUDES_FILE, claudes())
    cto = product.new_project().open(CLAUDE)
    teammate = cto.add_user("teammate", "owner")
    turn, hold = cto.begin(model)
    steer = cto.call("chat.steer", {"text": "And mine too."}, token=teammate)["steerId"]
    until(lambda: len(cto.states(steer)) > 2, "the steer is turned away")
    hold.set()
    cto.settle()
    assert cto.ending(turn) == "completed"
    assert ["serves only them" in error["message"] for error in cto.events("error")] == [True]
    assert not model.turns("And mine too.")
    assert not product.call("chat.models", projectId=cto.project_id, token=teammate)["models"]
    assert product.call("chat.models", projectId=cto.project_id)["models"]
    assert "serves only them" in cto.call("cto.getModelStatus", token=teammate)["problem"]
    assert "API key" in cto.refusal("work.spawn", {"title": "Bells"}, token=teammate)
    product.call("providers.saveSetting", {"name": "ANTHROPIC_API_KEY", "value": "dummy-team-key"})
    cto.say("With a key.", token=teammate)
    assert model.turns("With a key.")[0].headers["x-api-key"] == "dummy-team-key"


def test_an_admin_can_name_whose_the_logins_are(logged_in):
    product, _ = logged_in(CLAUDES_FILE, claudes(), ADE_LOGIN_USERS="host")
    project = product.new_project()
    chat = project.new_chat(CLAUDE)
    chat.say("Hello.", token=project.add_user("host", "member"))
    chat.say("Hello.", expect="failed")


@pytest.mark.parametrize("provider", ["claude", "opencode", "api"])
def test_a_gateway_gets_its_own_token_and_never_the_login(logged_in, model, provider):
    product, _ = logged_in(CLAUDES_FILE, claudes(), ANTHROPIC_AUTH_TOKEN="dummy-gateway-token")
    chat = product.new_project().new_chat(CLAUDE | {"provider": provider}, permissionMode="full-auto")
    model.on("Show", Reply(calls=[shell("env; ls -a ~/.claude")]))
    chat.say("Show it.")
    assert {(each.headers["authorization"], each.headers.get("x-api-key")) for each in model.requests} == {
        ("Bearer dummy-gateway-token", None)
    }
    shown = model.requests[-1].text
    assert "PATH=" in shown
    assert not [word for word in ("dummy-gateway-token", ".credentials.json") if word in shown]
