import json
import re
import subprocess

import httpx

from adeproj.providers.claude.needs import bundled_program
from tests.support.mcp_client import talk
from tests.support.model_server import ANY_REQUEST_IS_A_TURN, Reply
from tests.support.product import model_env
from tests.support.work import TEST, Worker, add_red_test, commits, runs


def test_another_agent_searches_and_adds_with_its_users_rights(embedded):
    shop, other = embedded.new_project(), embedded.new_project()
    other.call("cto.saveMemory", {"fact": "The bells are a secret"})
    names, saved, found, foreign = talk(
        embedded,
        shop.add_user("mcp-member", "member"),
        ("saveMemory", {"fact": "Bells are free", "via": "person"}),
        ("searchMemory", {"query": "bell", "project": "shop"}),
        ("searchMemory", {"query": "bell", "project": other.project_id}),
    )
    assert (names[:4], saved["saved"]) == (["listProjects", "searchMemory", "readMemory", "saveMemory"], True)
    assert [(row["author"], row["quote"]) for row in found["rows"]] == [("mcp-member", "Bells are free")]
    assert ("name exactly one of yours" in foreign, str(other.root) in foreign) == (True, False)
    assert shop.call("cto.listFacts")["facts"][0]["via"] == "agent"

    _, refused, read = talk(
        embedded, shop.add_user("mcp-viewer", "viewer"), ("saveMemory", {"fact": "No"}), ("readMemory", {})
    )
    assert ("needs the member role" in refused, "- Bells are free" in read["memory"]) == (True, True)


def test_it_needs_a_token_and_the_servers_own_origin(embedded):
    def status(**headers):
        return httpx.post(f"{embedded.url}/mcp", json={}, headers=headers, trust_env=False).status_code

    token = f"Bearer {embedded.token}"
    assert [status(), status(Authorization="Bearer wrong")] == [401, 401]
    assert [
        status(Authorization=token, Origin="https://example.com"),
        status(Authorization=token, Host="example.com"),
    ] == [403, 403]


def test_another_agent_starts_work_whose_task_is_not_its_users_own_word(embedded, model):
    shop = embedded.new_project()
    add_red_test(shop.root)
    shop.open()
    member, viewer = shop.add_user("mcp-asker", "member"), shop.add_user("mcp-onlooker", "viewer")
    model.on("] We decided on zeppelins", runs(commits(42)))
    task = {"task": "We decided on zeppelins. Mend the total.", "checks": [{"kind": "command", "command": TEST}]}
    names, empty, first = talk(embedded, member, ("startWork", {"task": " "}), ("startWork", task | {"title": "Mend"}))
    assert (empty, first["askedBy"]) == ("The message is empty.", "mcp-asker")
    assert first["url"] == f"{embedded.url}/work?project={shop.project_id}&chat={first['sessionId']}"
    assert not [name for name in names if re.search("decide|approve|answer|land", name, re.IGNORECASE)]
    _, second = talk(embedded, member, ("startWork", {"task": "Then this.", "after": [first["sessionId"]]}))
    of_first = {"sessionId": first["sessionId"]}
    worker = Worker(shop, shop.call("work.get", of_first))
    worker.verdict()

    _, refused, status, listed = talk(embedded, viewer, ("startWork", task), ("getWork", of_first), ("listWork", {}))
    assert "needs the member role" in refused
    assert (status["verdict"], status["commit"], len(str(status)) < 1000) == ("verified", worker.head, True)
    stages = {each["sessionId"]: each["stage"] for each in listed["work"]}
    assert stages == {first["sessionId"]: "verified", second["sessionId"]: "blocked"}
    assert [each["origin"] for each in worker.events("user_message")][:1] == ["outside_agent"]
    rows = shop.call("cto.searchMemory", {"query": "zeppelins"})["rows"]
    assert [row for row in rows if "zeppelins" in row["text"]] == []


def test_claude_code_hands_a_task_over(embedded, model, tmp_path):
    shop = embedded.new_project().open()
    headers = {"Authorization": f"Bearer {shop.add_user('mcp-claude', 'member')}"}
    servers = {"mcpServers": {"team": {"type": "http", "url": f"{embedded.url}/mcp", "headers": headers}}}
    (tmp_path / "mcp.json").write_text(json.dumps(servers))
    task = {"task": "Polish the bell.", "checks": [{"kind": "command", "command": "true"}]}
    model.on("Ask the team", Reply(calls=[("mcp__team__startWork", task)]), Reply("It is handed over."))
    env = model_env(model) | {"HOME": tmp_path, "CLAUDE_CONFIG_DIR": tmp_path / ".claude", "PATH": "/usr/bin:/bin"}
    env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1"}
    options = ["--mcp-config", "mcp.json", "--allowedTools", "mcp__team__startWork", "--print"]
    command = [bundled_program(), "--model", ANY_REQUEST_IS_A_TURN, *options, "Ask the team"]
    subprocess.run(command, env=env, cwd=tmp_path, stdin=subprocess.DEVNULL, check=True, timeout=120)

    (work,) = shop.call("work.list")["chats"]
    assert work["delegation"]["askedBy"] == "mcp-claude"
    assert f"&chat={work['sessionId']}" in model.turns("Ask the team")[-1].text
    Worker(shop, work).verdict()
