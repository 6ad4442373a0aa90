"""A host that is refused, and addresses that are reached with no proxy."""

import socket
import subprocess
import threading

import pytest

from tests.environments.registries import Site
from tests.support.environments import accept
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.waiting import until
from tests.support.work import Worker, commits, decide, runs

QUIETLY = "curl -s https://pkg.example.test >/dev/null"
OWN_ADDRESS = "198.51.100.7"


def cards(cto):
    return [each for each in cto.call("walls.listRequests")["requests"] if each["kind"] == "allow_host"]


def run(chat, model, command):
    model.on(cue := f"Run command {len(model.requests)}.", runs(command))
    return chat.events("tool_result", chat.say(cue))[0]["result"]


@pytest.mark.parametrize("selection", [ALPHA, CLAUDE, CODEX, OPENCODE], ids=lambda each: each["provider"])
def test_the_model_hears_why_its_command_failed_and_an_owner_is_asked(cto, model, selection):
    chat = cto.new_chat(selection, permissionMode="full-auto")
    run(chat, model, QUIETLY)
    if selection == OPENCODE:  # it takes no message within a turn
        chat.say("Go on.")
    assert "refused the connection to pkg.example.test" in model.turns()[-1].conversation
    assert [(card["payload"], card["status"]) for card in cards(cto)] == [({"host": "pkg.example.test"}, "held")]


def test_only_an_owner_allows_it_and_then_the_agent_goes_on(cto, model):
    member, chat = cto.add_user("host-member", "member"), cto.new_chat(permissionMode="full-auto")
    with Site() as site:
        site.serve("/", "Reached")
        fetch = f"curl -s --noproxy '' {site.url}/"
        assert "An owner has been asked" in run(chat, model, fetch)
        (card,) = cards(cto)
        yes = {"id": card["id"], "payloadHash": card["payloadHash"], "decision": "approve"}
        assert "needs the owner role" in cto.refusal("walls.decide", yes, token=member)
        model.on("Carried out", runs(fetch))
        assert decide(cto, {"requestId": card["id"]})["status"] == "sent"
        until(lambda: any(each["result"] == "Reached" for each in chat.events("tool_result")), "it tries again")
    assert cto.call("walls.getSettings")["allowedHosts"] == [site.place]
    chat.settle()


def test_a_denied_host_is_not_asked_about_again_and_many_make_few_cards(cto, model):
    chat = cto.new_chat(permissionMode="full-auto")
    run(chat, model, QUIETLY)
    decide(cto, {"requestId": cards(cto)[0]["id"]}, "deny")
    chat.settle()
    assert "An owner has been asked" not in run(chat, model, QUIETLY)
    run(chat, model, "for n in 1 2 3 4 5 6 7 8; do curl -s http://h$n.example.test; done")
    assert [card["status"] for card in cards(cto)] == ["denied", *["held"] * 5]


def test_a_commit_that_needs_a_new_host_is_inconclusive_and_not_failed(cto, model):
    accept(cto, setupCommand=f"! test -e total.txt || {QUIETLY}", testCommand="true")
    model.on("Add a dependency", runs(commits(1)))
    progress = Worker.spawn(cto, "Add a dependency.").verdict()
    assert progress["stage"] == "inconclusive"
    assert "refused the connection to pkg.example.test" in progress["proof"]["reason"]
    assert [card["payload"]["host"] for card in cards(cto)] == ["pkg.example.test"]


@pytest.fixture
def greeter():
    """Makes a server that speaks first, and not in HTTP."""
    listeners = []

    def greet(listener):
        with listener.accept()[0] as connection:
            connection.sendall(b"220 ready\n")
            connection.sendall(connection.recv(100).upper())

    def listen(address, port=0):
        listeners.append(socket.create_server((address, port)))
        threading.Thread(target=greet, args=(listeners[-1],), daemon=True).start()
        return listeners[-1].getsockname()[1]

    yield listen
    for listener in listeners:
        listener.close()


def talk(host, port):
    return f"exec 3<>/dev/tcp/{host}/{port} && read a <&3 && echo hello >&3 && read b <&3 && echo $a $b"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_admin_can_allow_a_plain_tcp_address(cto, greeter, host):
    port = greeter("127.0.0.1")
    assert accept(cto, testCommand=talk(host, port))["status"] == "red"
    assert accept(cto, hosts=[f"{host}:{port}"])["output"].endswith("220 ready HELLO\n")


def test_an_address_off_the_loopback_and_a_low_port_work_too(cto, greeter):
    if len(subprocess.check_output(["ip", "-brief", "link", "show", "up"]).splitlines()) > 1:
        pytest.skip("It adds an address, which it does only in the tests' own network. Run it with tests/offline.")
    if subprocess.run(["ip", "address", "replace", OWN_ADDRESS, "dev", "lo"], capture_output=True).returncode:
        pytest.skip("Adding an address needs root.")
    port = greeter(OWN_ADDRESS, 925)
    capabilities = "grep -c '^Cap[EP].*0000000000000000' /proc/self/status"
    tried = accept(cto, testCommand=f"{talk(OWN_ADDRESS, port)}; {capabilities}", hosts=[f"{OWN_ADDRESS}:{port}"])
    assert tried["output"].endswith("220 ready HELLO\n2\n")


def test_an_owner_who_is_no_admin_cannot_open_the_servers_own_network(cto):
    owner = cto.add_user("host-owner", "owner")
    settings = {"testCommand": "true", "hosts": ["127.0.0.1:5432"]}
    assert "only an admin" in cto.refusal("work.acceptEnvironment", settings, token=owner)
    assert cto.call("work.getSettings")["testCommand"] == ""
