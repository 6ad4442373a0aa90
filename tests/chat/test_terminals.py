from adeproj.accounts.models import User
from adeproj.accounts.users import add_user
from adeproj.chat.models import Session
from adeproj.commands.dispatch import dispatch
from adeproj.walls.judge import consent
from tests.support.personal import Personal, Terminal, new_user
from tests.support.socket_client import Socket
from tests.support.turns import database_of
from tests.support.waiting import until
from tests.support.work import use_tool


def test_a_terminal_is_a_pty_that_resizes_takes_ctrl_c_and_ends(product, model):
    terminal = Terminal(chat := Personal(product), cols=200, rows=20)
    assert f"20 200\n{chat.root}\n" in terminal.run("stty size; pwd")
    terminal.call("Resize", cols=91, rows=31)
    assert "31 91" in terminal.run("stty size")
    terminal.call("Write", data="yes flood\r")
    terminal.shows("flood\nflood")
    terminal.call("Write", data="\x03")
    assert "status 130" in terminal.run("echo status $?")
    terminal.call("Write", data="exit 3\r")
    assert until(lambda: terminal.call("Read")["exitCode"], "it ends") == 3
    assert "has ended" in chat.refusal("chat.terminalWrite", {"ptyId": terminal.id, "data": "x"})


def test_closing_one_ends_all_that_runs_in_it_and_it_sees_no_state_or_key(embedded, model, sandbox_works):
    terminal = Terminal(Personal(embedded, new_user(embedded)), cols=200)
    shown = terminal.run(f"env; ls {embedded.home}/secret-key; setsid sleep 7002 & true")
    assert "No such file" in shown and "dummy-" not in shown
    until(lambda: "sleep 7002" in embedded.command_lines(), "it runs")
    terminal.call("Dispose")
    until(lambda: "sleep 7002" not in embedded.command_lines(), "it has ended")


def test_a_socket_that_joins_late_gets_the_screen_and_every_line_that_scrolled_off(product, model):
    terminal = Terminal(Personal(product), rows=5)
    terminal.run("seq 1 20")
    with Socket(product) as socket:
        socket.hello(product.token)
        socket.send("terminal_subscribe", {"ptyId": terminal.id, "chatScope": "personal"})
        frames = [socket.receive("terminal_screen")]
        terminal.call("Write", data="seq 21 400; exit\r")
        while frames[-1]["running"]:
            frames.append(socket.receive("terminal_screen"))
    lines = [*(line for frame in frames for line in frame["scrolledOff"]), *frames[-1]["screen"]["lines"]]
    texts = ["".join(run["text"] for run in line) for line in lines]
    assert [int(text) for text in texts if text.isdigit()] == list(range(1, 401))


def test_with_no_chat_named_a_new_one_owns_it(embedded, model):
    token = new_user(embedded)
    opened = embedded.call("personalChats.terminalCreate", token=token)
    assert [each["sessionId"] for each in embedded.call("personalChats.list", token=token)["sessions"]] == [
        opened["sessionId"]
    ]
    embedded.call("personalChats.terminalDispose", {"ptyId": opened["ptyId"]}, token=token)


def test_a_refused_one_leaves_no_new_chat(owner, monkeypatch):
    monkeypatch.setattr(consent, "is_needed", lambda: True)
    assert "no shell" in dispatch(add_user("guest"), "personalChats.terminalCreate", {}).body["error"]["message"]
    assert not Session.objects.filter(deleted_at=None).exists()


def test_it_loses_what_is_taken_from_its_opener_or_project(embedded, model, db, tmp_path, webhook, sandbox_works):
    cto = embedded.new_project().open()
    embedded.cli("user", "add", "former-admin", "--admin")
    own = Personal(embedded, embedded.cli("token", "create", "--user", "former-admin"), requestedCwd=str(tmp_path))
    cto.call("lanes.create", {"name": "Bells"})
    of_a_member = Terminal(cto, cto.call("chat.terminalCreate", token=cto.add_user("former-member", "member")))
    ending = [Terminal(own), of_a_member, Terminal(cto, cto.call("lanes.createTerminal", {"laneId": "Bells"}))]
    cto.call("walls.updateSettings", {"allowedHosts": [f"127.0.0.1:{webhook.server_port}"]})
    staying = Terminal(cto)
    staying.call("Write", data=f"while curl -fs -d 1 {webhook.url}; do sleep 0.2; done; echo cut-$((1))\r")
    until(lambda: webhook.posts, "it reaches the host")
    cto.call("walls.updateSettings", {"allowedHosts": []})
    with database_of(embedded):
        User.objects.filter(username="former-admin").update(is_superuser=False)
    cto.add_user("former-member", "viewer")
    cto.call("lanes.delete", {"laneId": "Bells"})
    until(lambda: not any(each.call("Read")["running"] for each in ending), "they have ended")
    staying.shows("cut-1")
    staying.call("Dispose")


def test_the_cto_opens_one_in_a_lane_and_its_command_is_judged(embedded, model, sandbox_works):
    cto = embedded.new_project().open()
    cto.call("lanes.create", {"name": "Bells"})
    assert "unattended" in use_tool(cto, model, "createTerminal", laneId="Bells", startupCommand="npm publish")["error"]
    in_lane = Terminal(
        cto, use_tool(cto, model, "createTerminal", laneId="Bells", startupCommand="touch a && git status -s")
    )
    in_lane.shows("?? a")
    own = Terminal(cto)
    assert "Read-only file system" in own.run("touch a")
    typing = {"ptyId": in_lane.id, "data": "ls\r"}
    assert "Only a person" in use_tool(cto, model, "runAction", action="chat.terminalWrite", args=typing)["error"]
    assert "member role" in cto.refusal("chat.terminalWrite", typing, token=cto.add_user("onlooker", "viewer"))
    for terminal in (in_lane, own):
        terminal.call("Dispose")
