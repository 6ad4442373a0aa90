import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from django.db import connection

from adeproj.walls import audit
from adeproj.walls.models import AuditEntry, AuditHead
from tests.support.dialects import shell
from tests.support.model_server import Reply
from tests.support.waiting import until


def note(outcome="allowed"):
    audit.record(None, "owner", kind="command", rule="ordinary", outcome=outcome, payload_hash=audit.digest("ls"))


@pytest.fixture
def log(db):
    for _ in range(4):
        note()
    with connection.cursor() as cursor:
        cursor.execute("DROP TRIGGER audit_no_update")  # as someone with the database in their hands would
    return audit.verify()


@pytest.mark.parametrize("field", ["actor", "kind", "rule", "outcome", "subject", "payload_hash", "previous_hash"])
def test_a_changed_entry_is_named(log, field):
    AuditEntry.objects.filter(pk=2).update(**{field: "other"})
    with pytest.raises(audit.BrokenChain, match=r"Entry 2 .* was changed"):
        audit.verify()


@pytest.mark.parametrize(("sequence", "hint"), [(1, "Entry 1 .* missing"), (3, "Entry 3"), (4, "ends at entry 3")])
def test_a_removed_entry_is_named(log, sequence, hint):
    AuditEntry.objects.filter(pk=sequence).delete()
    with pytest.raises(audit.BrokenChain, match=hint):
        audit.verify()


def test_a_log_that_was_chained_anew_lacks_a_hash_that_was_noted(log):
    note()
    assert audit.verify(noted=log.hash).entries == 5
    AuditEntry.objects.all().delete()
    AuditHead.objects.all().delete()
    note("refused")
    with pytest.raises(audit.BrokenChain, match="No entry has the hash"):
        audit.verify(noted=log.hash)


def test_a_running_servers_log_takes_many_writers_and_no_change(product):
    projects = [product.new_project() for _ in range(4)]
    with ThreadPoolExecutor(8) as people:
        list(people.map(lambda each: each.call("walls.updateSettings", {"frozen": False}), projects * 6))
    url = product.env.get("DATABASE_URL")
    database = psycopg.connect(url, autocommit=True) if url else sqlite3.connect(product.home / "ade.sqlite3")
    with closing(database):
        for statement in ("UPDATE walls_auditentry SET outcome = 'on'", "DELETE FROM walls_auditentry"):
            with pytest.raises((psycopg.Error, sqlite3.Error), match="append-only"):
                database.execute(statement)
        ((count, last),) = database.execute("SELECT sequence, hash FROM walls_audithead")
    assert count >= 24
    assert "The audit log is whole" in product.cli("audit", "verify", "--noted", last)


@pytest.mark.parametrize(("chain", "last"), [(audit.sweep, []), (lambda: note("approved"), ["approved"])])
def test_an_entry_that_found_the_lock_taken_is_chained_next(log, project, monkeypatch, chain, last):
    with monkeypatch.context() as patch:
        patch.setattr(audit, "_head_if_free", lambda: None)
        audit.record_without_waiting(project.pk, "an agent", kind="command", rule="r", outcome="held", payload_hash="h")
    assert audit.verify() == log
    chain()
    audit.sweep()
    assert audit.verify(noted=log.hash).entries == 5 + len(last)
    assert [each.outcome for each in AuditEntry.objects.order_by("sequence")[4:]] == ["held", *last]


def test_a_tool_call_runs_while_the_log_is_locked(team, model):
    chat = team.new_project().new_chat(permissionMode="full-auto")
    chat.call("walls.updateSettings", {"frozen": False})  # so that the log has a head to lock
    model.on("Look around", Reply(calls=[shell("ls")]))
    with psycopg.connect(team.env["DATABASE_URL"]) as database:
        database.execute("SELECT 1 FROM walls_audithead FOR UPDATE")
        chat.say("Look around")
        logged = "SELECT outcome FROM walls_auditentry WHERE project_id = %s AND actor LIKE 'agent%%'"
        assert not database.execute(logged, [chat.project_id]).fetchall()
        database.commit()
        assert until(lambda: database.execute(logged, [chat.project_id]).fetchall(), "it is chained") == [("allowed",)]
    assert "The audit log is whole" in team.cli("audit", "verify")
