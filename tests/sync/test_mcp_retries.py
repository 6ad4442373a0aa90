"""A `startWork` call that is made again."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.db.models import F

from adeproj.commands.dispatch import RETRY_SPAN
from adeproj.commands.models import Receipt
from cto.delegation.models import Delegation
from sync.mcp import tools
from tests.delegation.desk import Desk


@pytest.mark.django_db(transaction=True)
def test_a_retry_gets_the_first_reply_unless_that_was_a_refusal_or_is_old(project, owner, model, monkeypatch):
    def start(title="Bell"):
        result = tools.call(owner, "startWork", {"task": "Polish the bell.", "title": title})
        connection.close()
        return None if result.is_error else json.loads(result.content[0].text)["sessionId"]

    assert start() is None  # there is no model yet
    monkeypatch.setenv("ADE_LOCAL_BASE_URL", f"{model.address}/v1")
    desk = Desk(project, owner)
    desk.call("cto.updateIdentity", patch={"modelPreferences": {"provider": "api", "model": "local/alpha"}})
    desk.call("work.updateSettings", testCommand="true")
    with ThreadPoolExecutor(2) as threads:
        first, overlapping = threads.map(start, ["Bell", "Bell"])
    assert first and first == overlapping == start()
    assert Delegation.objects.count() == 1
    assert start("Another") not in (first, None)
    Receipt.objects.update(created_at=F("created_at") - RETRY_SPAN)
    assert start() not in (first, None)
