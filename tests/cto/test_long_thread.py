import random

import pytest

from tests.support.product import ALPHA
from tests.support.turns import database_of, fill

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


@pytest.fixture
def cto(embedded, model, django_db_blocker):
    with django_db_blocker.unblock(), database_of(embedded):
        yield embedded.new_project().open()


@pytest.mark.parametrize("turns", [100, 1000])
def test_facts_planted_across_a_long_thread_reach_the_model_when_asked_about(cto, model, turns):
    """The server runs the facts, the compactions, the switches and the questions. The chatter is only stored."""
    chance = random.Random(7)
    pairs = [(told, asked, service) for told, asked in PLANTED.items() for service in SERVICES]
    planted = dict(zip(range(0, turns, 20), chance.sample(pairs, turns // 20), strict=True))
    for start in range(0, turns, 10):
        if start in planted:
            cto.send(planted[start][0].format(planted[start][2], 7000 + start))
        chatter = [number for number in range(start, start + 10) if number not in planted]
        fill(cto, [chance.choice(CHATTER).format(chance.choice(SERVICES)) for _ in chatter])
        if start % 50 == 40:
            cto.call("chat.compact")
        if start % 100 == 90:
            cto.call("chat.updateSession", ALPHA | {"model": "local/alpha" if start % 200 == 190 else "local/beta"})
    cto.settle()
    kinds = [event["type"] for event in cto.events()]
    assert [kinds.count(kind) for kind in ("done", "context_compact", "system_notice")] == [
        turns + 1,
        turns // 50,
        turns // 100,
    ]
    assert cto.call("cto.listFacts")["facts"] == []

    model.reset()
    questions = {asked.format(service): str(7000 + number) for number, (_, asked, service) in planted.items()}
    for question in questions:
        cto.send(question)
    cto.settle(300)
    requests = dict(zip(questions, model.turns(), strict=True))
    assert [question for question, value in questions.items() if value not in requests[question].text] == []
