import random

from tests.support.product import ALPHA

SERVICES = [
    "billing",
    "checkout",
    "search",
    "inventory",
    "mailer",
    "gateway",
    "reports",
    "loyalty",
    "shipping",
    "returns",
]
PLANTED = {
    "The {} service listens on port {}.": "Which port does the {} service listen on?",
    "For the record, backups of {} are kept in bucket vault-{}.": "Where are the {} backups kept?",
    "I raised the {} timeout to {} milliseconds.": "Remind me, what did we set as the timeout for {}?",
    "The flaky {} test is tracked as ENG-{}.": "Is there an issue for that flaky test in {}?",
    "We capped uploads in {} at {} kB after the outage.": "How large can an upload to {} be?",
}
CHATTER = (
    "Could you look over the {} service when you have time?",
    "The {} tests passed on my machine.",
    "I am porting the {} client to the new API.",
    "Is the {} dashboard slow for anyone else?",
    "A timeout showed up once in the logs, maybe from {}.",
    "The backup job is noisy today, and {} is next on my list.",
)


def test_facts_planted_across_a_thousand_turns_reach_the_model_when_asked_about(embedded, model):
    chance, cto = random.Random(7), embedded.new_project().open()
    pairs = [(told, asked, service) for told, asked in PLANTED.items() for service in SERVICES]
    planted = dict(zip(range(0, 1000, 20), chance.sample(pairs, len(pairs)), strict=True))
    for number in range(1000):
        if number in planted:
            cto.send(planted[number][0].format(planted[number][2], 7000 + number))
        else:
            cto.send(chance.choice(CHATTER).format(chance.choice(SERVICES)))
        if number % 50 == 49:
            cto.call("chat.compact")
        if number % 100 == 99:
            cto.settle(300)
            cto.call("chat.updateSession", ALPHA | {"model": "local/alpha" if number % 200 == 199 else "local/beta"})
    cto.settle()
    kinds = [event["type"] for event in cto.events()]
    assert [kinds.count(kind) for kind in ("done", "context_compact", "system_notice")] == [1001, 20, 10]
    assert cto.call("cto.listFacts")["facts"] == []

    model.reset()
    questions = {asked.format(service): str(7000 + number) for number, (_, asked, service) in planted.items()}
    for question in questions:
        cto.send(question)
    cto.settle(300)
    requests = dict(zip(questions, model.turns(), strict=True))
    assert [question for question, value in questions.items() if value not in requests[question].text] == []
