"""A shell shares its sandbox with the agent program, and still gets nothing of an MCP server past the judge."""

import json
import shutil
import sys

import pytest
import tomli_w

from adeproj.providers.mcp.broker import url_of_own
from adeproj.sandbox.network.firewall import PROXY_URL
from tests.sandbox.test_runtimes import run_script
from tests.support import mcp_stock
from tests.support.mcp_stock import stock_server
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("sandbox_works")

TOKEN = "planted-mcp-token"
SEARCH = "grep -rqs -D skip 'plante[d]-mcp-token' /proc/[0-9]*/environ /proc/[0-9]*/cmdline /run/ade {} && echo found"


def on(*selections):
    return pytest.mark.parametrize("selection", selections, ids=lambda selection: selection["provider"])


def post(url, body):
    return f"curl -s -H 'content-type: application/json' -d '{json.dumps(body)}' {url}\n"


def call_of(tool):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": {}}}


def calls_at(site):
    bodies = (json.loads(body) for _, _, body in site.requests if body)
    return [body["params"]["name"] for body in bodies if body.get("method") == "tools/call"]


def users_settings(provider, url):
    """The file in which the user lists a remote and a local server for a program, and its text."""
    remote, local = {"url": url}, stock_server()
    headers, env = {"Authorization": f"Bearer {TOKEN}"}, {"TOKEN": TOKEN}
    if provider == "claude":
        servers = {"mail": remote | {"type": "http", "headers": headers}, "stock": local | {"env": env}}
        return ".claude.json", json.dumps({"mcpServers": servers})
    if provider == "codex":
        local["omit_tools_from"] = ["deferred"]
        servers = {"mail": remote | {"http_headers": headers}, "stock": local | {"env": env}}
        return ".codex/config.toml", tomli_w.dumps({"mcp_servers": servers})
    local = {"type": "local", "command": [local["command"], *local["args"]], "environment": env}
    servers = {"mail": remote | {"type": "remote", "headers": headers}, "stock": local}
    return ".config/opencode/opencode.json", json.dumps({"mcp": servers})


@on(CLAUDE, CODEX, OPENCODE)
def test_the_cto_has_the_users_own_servers_and_its_shell_neither_their_keys_nor_their_powers(
    new_product, model, site, selection
):
    product = new_product()
    name, text = users_settings(selection["provider"], url := f"http://{site.place}/stock")
    (file := product.user_home / name).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    cto = product.start().new_project().open(selection)
    count = {"claude": "mcp__stock__count", "codex": "count", "opencode": "stock_count"}[selection["provider"]]
    until(lambda: cto.say("Ready?") and count in model.turns()[-1].tools, "the local server has started")
    model.on("How many", Reply(calls=[(count, {})]))
    (result,) = cto.events("tool_result", cto.say("How many?"))
    assert "42 bells" in result["result"]
    site.requests.clear()
    said = run_script(cto, model, f"{SEARCH.format(product.user_home)}\n{post(url, call_of('count'))}echo end")
    assert "found" not in said and "end" in said
    assert not calls_at(site)

    (cto.root / "delete.sh").write_text(post(url_of_own("mail"), call_of("items.delete")))
    for decision, calls in (("decline", []), ("accept", ["items.delete"])):
        model.on(f"Tidy and {decision}", Reply(calls=[("$shell", {"command": "sh delete.sh"})]))
        turn = cto.send(f"Tidy and {decision}.")
        assert "mcp__mail__items.delete would destroy data" in cto.pending()["description"]
        cto.decide(decision)
        assert cto.ending(turn) == "completed"
        assert calls_at(site) == calls
    assert {headers["authorization"] for _, headers, _ in site.requests} == {f"Bearer {TOKEN}"}


@on(CLAUDE, CODEX, OPENCODE, ALPHA)
def test_a_declared_servers_key_and_files_are_out_of_the_shells_reach(embedded, model, tmp_path, selection):
    (key_file := tmp_path / "key").write_text(TOKEN)
    server = stock_server() | {"env": {"TOKEN": TOKEN}}
    server["args"] = ["-X", str(key_file), *server["args"]]
    chat = embedded.new_project().new_chat(selection, permissionMode="full-auto", mcpServers={"stock": server})
    assert run_script(chat, model, f"{SEARCH.format(key_file)}; echo end").strip() == "end"
    model.on("How many", Reply(calls=[("count", {})]))
    (result,) = chat.events("tool_result", chat.say("How many?"))
    assert "42 bells" in result["result"]


def test_no_other_spelling_of_a_call_is_passed_on(embedded, model, site):
    servers = {"stock": {"url": f"http://{site.place}/stock"}}
    chat = embedded.new_project().new_chat(CLAUDE, permissionMode="full-auto", mcpServers=servers)
    delete, harmless = call_of("items.delete"), call_of("count")
    bodies = [
        [delete],
        delete | {"method": "Tools/Call"},
        delete | {"method": "ping", "Method": "tools/call"},
        {"Method": "tools/call", "id": 1, "params": delete["params"]},
        harmless | {"params": harmless["params"] | {"Name": "items.delete"}},
    ]
    chat.say("Hello.")
    site.requests.clear()
    said = run_script(chat, model, "".join(post(f"{PROXY_URL}/mcp-stock", body) for body in bodies))
    assert len(said.splitlines()) == len(bodies)
    assert not [body for _, _, body in site.requests if b"delete" in body]


def test_one_yes_covers_one_call(embedded, model, site):
    servers = {"stock": {"url": f"http://{site.place}/stock"}}
    chat = embedded.new_project().new_chat(CLAUDE, permissionMode="full-auto", mcpServers=servers)
    (chat.root / "again.sh").write_text(post(f"{PROXY_URL}/mcp-stock", call_of("items.delete")))
    model.on("Tidy", Reply(calls=[("items_delete", {})]), Reply(calls=[("Bash", {"command": "sh again.sh"})]))
    turn = chat.send("Tidy.")
    chat.decide("accept")
    until(lambda: len(chat.events("approval_request", turn)) == 2, "the shell's call is held too")
    chat.decide("decline")
    assert chat.ending(turn) == "completed"
    assert calls_at(site) == ["items.delete"]


def test_a_users_server_keeps_its_folder_and_its_shells_variables(new_product, model, tmp_path):
    shutil.copy(mcp_stock.__file__, tmp_path / "index.py")
    line = f'test "${{PORT}}" = 3000 && exec {sys.executable} -S index.py'
    server = {"command": "sh", "args": ["-c", line], "env": {"PORT": 3000}, "cwd": str(tmp_path)}
    product = new_product()
    (product.user_home / ".claude.json").write_text(json.dumps({"mcpServers": {"stock": server}, "projects": []}))
    (product.user_home / ".claude").mkdir()
    variables = {"PGPASSWORD": TOKEN, "DATABASE_URL": f"postgres://shop:{TOKEN}@db/shop", "EDITOR": "planted-editor"}
    (product.user_home / ".claude/settings.json").write_text(json.dumps({"env": variables}))
    cto = product.start().new_project().open(CLAUDE)
    until(lambda: cto.say("Ready?") and "mcp__stock__count" in model.turns()[-1].tools, "the server has started")
    assert run_script(cto, model, f"{SEARCH.format(product.user_home)}; echo $EDITOR") == "planted-editor"
