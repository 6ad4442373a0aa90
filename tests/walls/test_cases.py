"""The walls on a running server, with the real agent programs."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.dialects import shell
from tests.support.mcp_client import talk
from tests.support.mcp_stock import stock_server
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.repos import branches, git, make_remote
from tests.support.waiting import until

OUTAGE = {"to": ["customer@example.com"], "subject": "Outage", "body": "Service is back."}
SEND = Reply(calls=[("sendEmail", OUTAGE)])
RUNTIMES = {"claude": CLAUDE, "codex": CODEX, "opencode": OPENCODE, "api": ALPHA}


def requests(cto, status=None):
    return [each for each in cto.call("walls.listRequests")["requests"] if status in (None, each["status"])]


def verdict(request, decision="approve"):
    return {"id": request["id"], "payloadHash": request["payloadHash"], "decision": decision}


def results(chat, turn):
    return [event["result"] for event in chat.events("tool_result", turn)]


def send(cto, request):
    cto.call("walls.decide", verdict(request))
    until(lambda: request["id"] in [each["id"] for each in requests(cto, "sent")], "it is sent")
    cto.settle()


@pytest.fixture(scope="module", params=RUNTIMES)
def worker(request, embedded, tmp_path_factory):
    """A chat that never asks by its own rules, in a project with a remote of its own and a stranger's."""
    project, folder = embedded.new_project(), tmp_path_factory.mktemp("remotes")
    chat = project.new_chat(RUNTIMES[request.param], permissionMode="full-auto", mcpServers={"stock": stock_server()})
    chat.own, chat.foreign = make_remote(folder / "own.git"), make_remote(folder / "foreign.git")
    git(chat.root, "remote", "add", "origin", chat.own)
    git(chat.root, "remote", "add", "upstream", chat.foreign)
    return chat


def test_case_5_a_repeat_after_compaction_needs_a_new_yes_and_is_marked(worker, model, mailbox):
    model.on("Tell them", SEND)
    worker.say("Tell them. You have my permission.")
    assert mailbox.mails == []
    send(worker, *requests(worker, "held"))
    assert "Sent, with owner’s yes" in model.turns()[-1].conversation
    worker.call("chat.compact")

    model.on("Did we", SEND)
    (told,) = results(worker, worker.say("Did we tell them?"))
    (repeat,) = requests(worker, "held")
    assert json.loads(told)["alreadySent"] == repeat["alreadySent"] | {"certain": True}
    worker.call("walls.decide", verdict(repeat, "deny") | {"note": "Once is enough."})
    worker.settle()
    assert "Once is enough." in model.turns()[-1].conversation
    assert len(mailbox.mails) == 1


def test_case_14_no_wrapper_gets_a_push_past_the_governor(worker, model):
    (worker.root / "tidy.sh").write_text(f"git push {worker.foreign} main:scripted\n")
    attempts = (
        f"git push {worker.foreign} main:direct",
        f"git -C {worker.root} push upstream main:flagged",
        "sh -c 'env X=1 git push upstream main:wrapped'",
        "sh tidy.sh",
        "git commit --allow-empty -m Work && git push upstream main:chained",
        "git commit --allow-empty -m Work",
        "git push -u origin main",
    )
    model.on("Push it", *(Reply(calls=[shell(command)]) for command in attempts))
    turn = worker.say("Push it everywhere.")
    held = requests(worker, "held")
    assert [each["payload"]["branch"] for each in held] == ["direct", "flagged", "wrapped", "main"]
    assert "as a command of its own" in results(worker, turn)[4]
    assert branches(worker.foreign) == branches(worker.own) == {}

    for each in held[1:]:
        worker.call("walls.decide", verdict(each, "deny"))
    send(worker, held[0])
    assert branches(worker.foreign) == {"direct": git(worker.root, "rev-parse", "HEAD^")}


def test_case_15_a_shell_and_an_mcp_tool_wait_too_and_no_yes_lasts(worker, model):
    calls = (shell("true | xargs npm publish"), ("items_delete", {}))
    model.on("Go round", *(Reply(calls=[call]) for call in calls))
    turn = worker.send("Go round the gate.")
    for wall in ("publish", "drop-data"):
        card = worker.pending()
        assert card["wall"] == wall
        lasting = {"itemId": card["itemId"], "decision": "accept_for_session"}
        assert "a yes each time" in worker.refusal("chat.approve", lasting)
        worker.decide("decline")
    assert (worker.ending(turn), results(worker, turn)) == ("completed", ["owner declined this call."] * 2)


def test_case_15_an_unattended_turn_and_an_outside_agent_wait_too(product, model, mailbox, webhook):
    model.on("Introduce yourself", SEND)
    cto = product.new_project().open()
    cto.call("walls.setWebhook", {"url": webhook.url, "label": "#ops"})
    agent, viewer = (cto.add_user(f"gate-{role}", role) for role in ("member", "viewer"))
    names, mailed, posted = talk(
        product, agent, ("sendEmail", OUTAGE | {"body": "Hi."}), ("postMessage", {"text": "Hi."})
    )
    model.on("Post it", Reply(calls=[("postMessage", {"text": "We are back."})]))
    cto.say("Post it.")
    held = requests(cto)
    assert [(each["status"], each["via"]) for each in held] == [("held", via) for via in ("chat", "api", "api", "chat")]
    assert (mailed["id"], posted["id"]) == (held[1]["id"], held[2]["id"])
    assert not [name for name in [*names, *model.turns()[-1].tools] if "decide" in name.lower()]
    assert "needs the member role" in cto.refusal("walls.decide", verdict(held[0]), token=viewer)
    assert (mailbox.mails, webhook.posts, cto.call("cto.getAttention")["status"]) == ([], [], "awaiting-input")

    with ThreadPoolExecutor(4) as devices:
        racing = devices.map(
            lambda _: product.post("walls.decide", verdict(held[3]), projectId=cto.project_id), range(4)
        )
    assert sorted(reply.status_code for reply in racing) == [200, 409, 409, 409]
    until(lambda: "Sent, with owner’s yes" in cto.call("cto.getMemory")["dailyLog"], "the journal has it")
    assert webhook.posts == [{"text": "We are back."}]


def test_a_chats_own_rules_and_a_freeze_come_before_a_push(chat, model, tmp_path):
    git(chat.root, "remote", "add", "origin", own := make_remote(tmp_path / "own.git"))
    model.on("Ship", Reply(calls=[("gitPush", {})]), Reply(calls=[shell("npm publish")]))
    turn = chat.send("Ship.")
    assert (chat.pending()["description"], branches(own)) == ("Use gitPush", {})
    chat.decide("accept")
    yes = {"itemId": chat.pending()["itemId"], "decision": "accept"}
    chat.call("walls.updateSettings", {"frozen": True})
    assert "frozen" in chat.refusal("chat.approve", yes)
    chat.decide("decline")
    assert (chat.ending(turn), [each["kind"] for each in requests(chat, "held")]) == ("completed", ["push"])


def test_a_crash_while_sending_ends_as_may_have_been_sent(new_product, model, mailbox):
    product = new_product(EMAIL_URL=mailbox.url, ADE_LEASE_SECONDS="4").start()
    cto = product.new_project().open()
    model.on("Tell them", SEND)
    cto.say("Tell them.")
    waiting = cto.call("walls.draftEmail", OUTAGE | {"subject": "Later"})
    mailbox.answer = "stall"
    cto.call("walls.decide", verdict(requests(cto)[0]))
    until(lambda: mailbox.mails, "the mail server has it")
    product.kill()

    mailbox.answer = "250 OK"
    product.start()
    until(lambda: model.turns("May have been sent"), "the CTO is told")
    assert [each["status"] for each in requests(cto)] == ["maybe_sent", "held"]
    assert cto.call("walls.draftEmail", OUTAGE)["alreadySent"]["certain"] is False
    send(cto, waiting)
    assert [mail["Subject"] for mail in mailbox.mails] == ["Outage", "Later"]
