"""Every version opens the data that earlier ones stored. `make_stored.py` adds a fixture."""

import json
import sqlite3
from contextlib import closing

import psycopg
import pytest

from cto.memory.compaction.session_log import first_break
from tests.operations.make_stored import STORED
from tests.support.clock import Clock
from tests.support.personal import Personal
from tests.support.product import Cto


def missing(was, now, path):
    """What an answer has lost. It may have gained fields."""
    if isinstance(was, dict) and isinstance(now, dict):
        return [lost for key in was for lost in missing(was[key], now.get(key, "(gone)"), f"{path}.{key}")]
    if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        return [lost for index, each in enumerate(was) for lost in missing(each, now[index], f"{path}[{index}]")]
    return [] if was == now else [f"{path}: {was!r} became {now!r}"]


def database_of(product):
    url = product.env.get("DATABASE_URL")
    return closing(psycopg.connect(url) if url else sqlite3.connect(product.home / "ade.sqlite3"))


@pytest.mark.parametrize("mode", ["embedded", "team"], ids=["sqlite", "postgresql"])
@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.json")))
def test_it_opens_whole(new_product, model, tmp_path, name, mode):
    facts = json.loads((STORED / f"{name}.json").read_text())
    product = new_product(mode, first_start=True, TZ="UTC", TELEGRAM_API_URL=model.address, OPENAI_API_KEY="")
    clock = Clock(tmp_path)
    clock.advance(days=400)  # so that an answer that depends on the date fails now, and not next year
    product.env |= clock.env | {"LINEAR_API_URL": model.address}
    restored = product.run("restore", "--keep-access", STORED / f"{name}.tar.gz")
    assert restored.returncode == 0, restored.stderr
    assert "Put the repository of shop back at" in restored.stdout
    product.token = facts["token"]
    cto = Cto(product.start(), facts["projectId"], None)

    for each in facts["answers"]:
        now = (cto if each["inProject"] else product).call(each["action"], each["args"])
        assert missing(each["result"], now, each["action"]) == []
    assert "tannery in Porto" in cto.call("cto.searchMemory", {"query": "saddle"})["rows"][0]["text"]
    assert facts["personalChatId"] in json.dumps(product.call("personalChats.search", {"query": "picture"}))
    workspace = product.home / "personal-chats/workspaces" / facts["personalChatId"]
    assert (workspace / "notes.txt").read_text() == "Buy a bell.\n"

    # It goes on: with new ids, a longer audit log and the key that was sealed.
    cto.call("cto.saveMemory", {"fact": "Spokes are made of steel."})
    Personal(product, selection={"provider": "api", "model": "openai/gpt-5.5"}).say("Are you there?")
    assert "Bearer dummy-saved-key" in [each.headers["authorization"] for each in model.turns("Are you there?")]
    cto.call("walls.updateSettings", {"frozen": True})
    verified = product.run("audit", "verify", "--noted", facts["auditHash"])
    assert verified.returncode == 0 and facts["auditHash"] not in verified.stdout, verified.stderr
    with database_of(product) as database:
        entries = database.execute("SELECT CAST(entry AS text) FROM cto_sessionlogentry ORDER BY id").fetchall()
        assert len(entries) > 1 and first_break([json.loads(entry) for (entry,) in entries]) is None
        with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"):
            database.execute("DELETE FROM walls_auditentry")
    assert "Traceback" not in product.log.read_text()
