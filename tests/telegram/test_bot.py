import itertools

import pytest

from tests.conftest import products
from tests.support.fake_telegram import TOKEN, Failure, Phone, Telegram, buttons, covered
from tests.support.model_server import Reply
from tests.support.personal import picture
from tests.support.waiting import until

EMAIL = {"to": ["customer@example.com"], "subject": "It is fixed", "body": "All is well.\u202e"}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def telegram():
    with Telegram() as server:
        yield server


@pytest.fixture(scope="module")
def server(request, tmp_path_factory, model_server, third_parties, telegram):
    with products(request, tmp_path_factory, model_server) as make:
        product = make(TELEGRAM_API_URL=telegram.url, **third_parties).start()
        product.call("telegram.setBot", {"token": f" {TOKEN}\n"})
        yield product
        assert TOKEN not in product.log.read_text()


@pytest.fixture
def cto(server, model):
    return server.new_project().open()


@pytest.fixture
def phone(cto, telegram):
    """A member's, who is in no other project."""
    phone = Phone(telegram)
    phone.user = f"texter-{next(_numbers)}"
    phone.token = cto.add_user(phone.user, "member")
    return phone.link(cto.product, phone.token)


@pytest.mark.slow
def test_it_is_the_same_thread_and_strangers_get_nothing(cto, phone, telegram, model):
    stranger = Phone(telegram)
    for text in ("/start", "/start guess", "/status", "From a stranger"):
        stranger.write(text)
    phone.write("In a group", chat={"id": -5, "type": "group"})
    cto.say("From the page")
    telegram.files["big"] = image = picture()
    phone.write(photo=[{"file_id": "small"}, {"file_id": "big"}], caption="What is this?")
    phone.read("Understood.")
    assert [(each["author"], each["text"]) for each in cto.events("user_message")][1:] == [
        ("owner", "From the page"),
        (phone.user, "What is this?"),
    ]
    assert (model.turns("What is this?")[0].images, stranger.messages, len(phone.messages)) == ([image], [], 2)
    phone.write(sticker={})
    phone.read("none of them")
    cto.product.call("telegram.unlink", token=phone.token)
    assert phone.press("1 0") == ""


def test_case_13_a_long_answer_arrives_in_valid_parts_in_order_and_plain_after_a_parse_error(phone, telegram, model):
    prose, code = "Good 😀 news. " * 280, "\n".join(f"print('😀 <{number}>')" for number in range(300))
    model.on("Write it", Reply(f"{prose}\n\n```python\n{code}\n```\n\n**The end**"))
    telegram.failures += [
        ("sendMessage", lambda body: "Good" in body["text"], Failure(429, "Too Many Requests", retry_after=1)),
        ("sendMessage", lambda body: "The end" in body["text"], Failure(400, "Bad Request: can't parse entities")),
    ]
    phone.write("Write it all.")
    phone.read("The end")
    first, second, last = phone.messages[1:]
    assert first["text"] + second["text"] + last["text"] == f"{prose.strip()}\n\n{code}\n\nThe end"
    assert [(each["type"], covered(second, each)) for each in second["entities"]] == [("pre", second["text"])]
    assert (last["entities"], last["link_preview_options"]) == ([], {"is_disabled": True})


def test_case_15_a_send_waits_for_a_yes_to_that_very_payload(cto, phone, telegram, model, mailbox):
    model.on("Tell them", Reply(calls=[("sendEmail", EMAIL)]), Reply("It is drafted."))
    phone.write("Tell them it is fixed.")
    first = phone.read("A draft waits")
    assert "to: customer@example.com\n" in first["text"]
    assert "All is well.<U+202E>" in first["text"]
    stale = buttons(first)["Approve"]
    assert "does nothing" in Phone(telegram).link(cto.product).press(stale)
    [draft] = cto.call("walls.listRequests")["requests"]
    edit = {"id": draft["id"], "payloadHash": draft["payloadHash"], "changes": {"subject": "Edited"}}
    cto.call("walls.editRequest", edit)
    phone.press(stale)
    second = until(lambda: [each for each in phone.messages if "Edited" in each["text"]], "it is shown anew")[0]
    assert ("reply_markup" in first, mailbox.mails) == (False, [])
    assert phone.press(buttons(second)["Approve"]) == "It is approved."
    assert [mail["subject"] for mail in until(lambda: mailbox.mails, "it is sent")] == ["Edited"]
    assert cto.call("walls.listRequests")["requests"][0]["decidedBy"] == phone.user


def test_a_question_is_answered_by_a_button_or_in_words(cto, phone, model):
    ask = ("askUser", {"questions": [{"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}]})
    model.on("Paint", Reply(calls=[ask]), Reply(calls=[ask]), Reply("Painted."))
    phone.write("Paint it.")
    assert phone.press(buttons(phone.read("Which colour?"))["Blue"]) == "It is accepted."
    card = phone.read("Which colour?")
    for text, reply in [("Green", "waits for an answer to its card"), ("/status", "the CTO waits for an answer")]:
        phone.write(text)
        phone.read(reply)
    phone.write("Teal", reply_to_message=card, message_id=1)
    phone.read("Painted.")
    until(lambda: "reply_markup" not in card, "the card is closed")
    phone.write("Teal", reply_to_message=card, message_id=1)  # as after a crash
    phone.write("Pink", reply_to_message=card)
    phone.read("That card is closed")
    assert [each["text"] for each in phone.messages].count("It is accepted.") == 3
    assert not {"Teal", "Pink"} & {each["text"] for each in cto.events("user_message")}
    assert [list(each["answers"].values()) for each in cto.events("pending_input_resolved")] == [[["Blue"]], [["Teal"]]]


def test_commands_skip_the_model_and_roles_apply(cto, phone, model):
    turn, _ = cto.begin(model)
    for text, reply in [
        ("/status", "is answering"),
        ("/stop", "Stopping."),
        ("/model beta", "uses local/beta"),
        ("/project nope", "None of your projects matches nope.\n/project 1: shop"),
    ]:
        phone.write(text)
        phone.read(reply)
    assert (cto.ending(turn), cto.call("chat.getSummary")["model"]) == ("interrupted", "local/beta")
    cto.call("team.setRole", {"name": phone.user, "role": "viewer"})
    phone.write("Do it.")
    phone.read("needs the member role")
    cto.call("team.remove", {"name": phone.user})
    phone.write("/status")
    phone.read("no longer a member")
    assert len(cto.events("user_message")) == 2


def test_a_wrong_token_is_refused_and_the_old_one_stays(server):
    for token, problem in [("1:wrong", "does not know this bot token"), ("a/b", "no bot token")]:
        assert problem in server.post("telegram.setBot", {"token": token}).json()["error"]["message"]
    assert server.call("telegram.getStatus")["bot"] == "shop_cto_bot"


def test_one_of_two_workers_polls_and_what_it_confirmed_outlives_it(new_product, model):
    with Telegram() as telegram:
        product = new_product("team", TELEGRAM_API_URL=telegram.url, ADE_LEASE_SECONDS="4").start()
        poller, cto = product.processes[-1], product.new_project().open()
        product.call("telegram.setBot", {"token": TOKEN})
        phone = Phone(telegram).link(product)
        product.spawn("worker")
        until(lambda: product.log.read_text().count("is running.\n") == 3, "both workers run")
        phone.write("One")
        phone.read("Understood.")
        assert telegram.conflicts == 0

        telegram.files["notes"], held = b"Pack the tent", model.hold()
        telegram.failures.append(("getFile", lambda body: held.wait(60) and False, None))
        phone.write(document={"file_id": "notes", "file_name": "notes.txt"}, caption="Two")
        until(lambda: not telegram.updates, "it is confirmed")
        product.kill(poller)
        held.set()
        phone.read("Understood.")
        assert [each["text"] for each in cto.events("user_message")][1:] == ["One", "Two"]
