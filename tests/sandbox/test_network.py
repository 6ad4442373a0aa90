"""What a sandbox can reach. Every server here is the test's own, on the loopback."""

import asyncio
import os
import socket
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from adeproj.sandbox.confinement import Allowlist
from adeproj.sandbox.filesystem.run_folder import RunFolder
from adeproj.sandbox.network.firewall import PROXY_PORT, PROXY_URL, Route
from tests.support.product import free_port

CURL = "curl -sS --max-time 20 --path-as-is"
PROXIED = f"{CURL} --noproxy ''"


@pytest.fixture
def names(monkeypatch):
    """Names under .test lead to the loopback. It gives those that were looked up."""
    real, asked = socket.getaddrinfo, []

    def look_up(host, *args, **options):
        name = host.decode() if isinstance(host, bytes) else host
        asked.extend([name] if name.endswith(".test") else [])
        return real("127.0.0.1" if name.endswith(".test") else name, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return asked


def test_a_refusal_names_the_host_and_is_reported_once(machine, site, names):
    refused = []

    async def note(host):
        refused.append(host)

    sandbox, place = machine.sandbox(allowlist=Allowlist(on_refusal=note)), f"shop.test:{site.server_port}"
    script = f"{CURL} http://{site.place}; {CURL} http://{place}; {CURL} -p http://{place}"
    direct, plain, tunnel = machine.run(script, sandbox).splitlines()
    assert "Failed to connect" in direct
    assert plain.startswith(place)
    assert plain.endswith("An owner can allow it in Settings.")
    assert "403" in tunnel
    assert (refused, site.requests, names) == ([place], [], [])


def test_a_private_address_needs_both_lists_and_is_looked_up_once(machine, site, names):
    sandbox, entry, url = machine.sandbox(), f"*.shop.test:{site.server_port}", f"http://a.shop.test:{site.server_port}"
    sandbox.begin_turn(Allowlist(hosts=(entry,)))
    assert "has a private address" in machine.run(f"{CURL} {url}; {CURL} -p {url}", sandbox)
    assert not site.requests
    sandbox.begin_turn(Allowlist(hosts=(entry,), private_hosts=(entry,)))
    assert machine.run(f"{CURL} {url}/plain; {CURL} -p {url}/tunnel", sandbox) == "hellohello"
    assert [(path, f"http://{sent['host']}") for path, sent, _ in site.requests] == [("/plain", url), ("/tunnel", url)]
    assert len(names) == 4


def test_an_open_tunnel_is_cut_when_its_host_is_taken_off_the_list(machine, site):
    sandbox = machine.sandbox(allowlist=Allowlist(hosts=(site.place,), private_hosts=(site.place,)))
    hold_open = (
        f"import http.client as h; c = h.HTTPConnection('127.0.0.1', {PROXY_PORT}); c.set_tunnel('{site.place}'); "
        "c.connect(); print('open', flush=True); print(c.sock.recv(1))"
    )

    async def watch():
        async with sandbox.running(Path(sys.executable), ["-S", "-c", hold_open]) as process, asyncio.timeout(30):
            assert await process.stdout.readline() == b"open\n"
            sandbox.begin_turn(Allowlist())
            return await process.stdout.read()

    assert machine.wait_for(watch()) == b"b''\n"


def test_a_route_adds_the_key_for_its_own_url_alone(machine, site):
    sandbox = machine.sandbox()
    model, headers = sandbox.reach("model", Route(f"http://{site.place}/v1", {"x-api-key": "real"}, is_base=True))
    mcp, _ = sandbox.reach("mcp", Route(f"http://{site.place}/mcp?token=real"))
    assert (headers, "real" in model + mcp) == ({}, False)
    own_auth = "-H 'Authorization: Bearer own' -H 'X-Api-Key: own'"
    answer = machine.run(
        f"head -c 2000000 /dev/zero | {CURL} -i {own_auth} --data-binary @- {model}/busy?a=1/busy", sandbox
    )
    assert ("429 Too Many Requests" in answer, "retry-after: 7" in answer, answer.endswith("hello")) == (True,) * 3
    others = [f"{model}/../admin", f"{model}/%2e%2e/admin", f"{mcp}/admin", f"{PROXY_URL}/other", f"-X TRACE {model}"]
    commands = [f"{CURL} -f {url}" for url in (mcp, *others)]
    assert machine.succeeding(commands, sandbox) == commands[:1]
    (path, sent, body), (mcp_path, mcp_sent, _) = site.requests
    assert (path, sent["x-api-key"], "authorization" in sent, len(body)) == (
        "/v1/busy?a=1/busy",
        "real",
        False,
        2000000,
    )
    assert (mcp_path, "x-api-key" in mcp_sent) == ("/mcp?token=real", False)


def test_a_dead_server_is_named(machine):
    url, _ = (sandbox := machine.sandbox()).reach("model", Route(f"http://127.0.0.1:{(port := free_port())}"))
    assert machine.run(f"{CURL} {url}", sandbox) == f"127.0.0.1:{port} could not be reached from the server."


def test_one_more_url_is_admitted_with_what_is_below_it(machine, site):
    sandbox = machine.sandbox(urls=(f"http://{site.place}/health",))
    commands = [f"{CURL} -f http://{site.place}{path}" for path in ("/health/db", "/healthy", "/health/../admin")]
    assert machine.succeeding([*commands, f"{PROXIED} -fp http://{site.place}/health"], sandbox) == commands[:1]


def test_the_servers_own_proxy_is_used(machine, site, names):
    os.environ["HTTPS_PROXY"] = os.environ["HTTP_PROXY"] = f"http://me:planted-secret@{site.place}"
    sandbox = machine.sandbox(allowlist=Allowlist(hosts=("shop.test",), private_hosts=("shop.test",)))
    shown = machine.run(f"{CURL} http://shop.test/a; {CURL} -p http://shop.test/b; env", sandbox)
    assert (shown.startswith("hellohello"), "planted-secret" in shown) == (True, False)
    assert [path for path, _, _ in site.requests] == ["http://shop.test/a", "shop.test:80", "/b"]


def test_an_agents_own_server_answers_it_and_the_server_through_a_door(machine):
    machine.state /= "deep" * 40  # longer than a socket's address may be
    sandbox = machine.sandbox()
    door = sandbox.door_to(8000)
    serve = f"{sys.executable} -S -m http.server -b 127.0.0.1 8000 >/dev/null &"
    script = f"{serve} until curl -s http://localhost:8000/README.md; do sleep 0.05; done; kill -9 1; wait"

    async def visit():
        async with sandbox.running(Path("/bin/sh"), ["-c", script]) as process, asyncio.timeout(30):
            assert await process.stdout.readline() == b"# Shop\n"
            async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(uds=door, verify=False)) as client:
                return (await client.get("http://localhost/README.md")).text

    assert machine.wait_for(visit()).startswith("# Shop")


def test_nothing_is_left_of_a_sandbox_nor_of_a_killed_servers(machine):
    in_use = RunFolder(machine.state)
    machine.plant(in_use.path.with_name("abandoned") / "tmp/file")
    before = psutil.Process().num_fds(), psutil.Process().children(recursive=True)
    machine.run(f"setsid sleep 300 & {CURL} {PROXY_URL}", sandbox := machine.sandbox())
    machine.wait_for(sandbox.close())
    assert list(in_use.path.parent.iterdir()) == [in_use.path]
    assert psutil.Process().num_fds() <= before[0]
    assert psutil.Process().children(recursive=True) == before[1]
    in_use.remove()


def test_a_name_that_an_admin_listed_with_its_port_needs_no_proxy(machine, site, names):
    place = f"db.test:{site.server_port}"
    direct = f"{CURL} --noproxy '*' http://{place}/"
    assert machine.run(direct, machine.sandbox(allowlist=Allowlist(hosts=(place,), private_hosts=(place,)))) == "hello"
    assert "Could not resolve" in machine.run(direct, machine.sandbox(allowlist=Allowlist(hosts=(place,))))
