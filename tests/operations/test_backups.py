import io
import json
import os
import re
import shutil
import sqlite3
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest.mock import ANY

import pytest

from tests.support.personal import Personal, picture, upload
from tests.support.product import press_on

EMAIL = {"to": ["customer@example.com"], "subject": "Your bell", "body": "It has shipped."}
MOMENT = "2026-01-02 03:04:05.678901"


def sql(product, statement, *values):
    with closing(sqlite3.connect(product.home / "ade.sqlite3", timeout=20)) as database, database:
        return database.execute(statement, values).fetchall()


def succeeds(product, *args):
    done = product.run(*args)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def refusal(product, *args):
    done = product.run(*args)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def entries_of(backup):
    with tarfile.open(backup) as tar:
        return {entry.name: tar.extractfile(entry).read() for entry in tar if entry.isfile()}


def repacked(path, entries):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in entries.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return path


def contents(product):
    """Read past the product, and with JSON parsed, since PostgreSQL orders its keys anew."""

    def plain(value):
        return json.loads(value) if isinstance(value, str) and value.startswith(('{"', "[{", '["')) else value

    names = [name for (name,) in sql(product, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    tables = {name: sql(product, f"SELECT * FROM {name} ORDER BY 1") for name in names if name != "django_migrations"}
    tables["sqlite_sequence"] = [row for row in tables["sqlite_sequence"] if row[1] and row[0] != "django_migrations"]
    return {name: [[*map(plain, row)] for row in rows] for name, rows in tables.items()}


def undo_a_migration(product):
    sql(product, "DROP TABLE django_session")
    sql(product, "DELETE FROM django_migrations WHERE app = 'sessions'")


def test_nothing_changes_on_the_way_to_postgresql_and_back(new_product, new_database, tmp_path):
    first = new_product().start()
    cto, chat = first.new_project().open(), Personal(first)
    cto.call("walls.updateSettings", {"frozen": True})
    chat.call("chat.saveTempAttachment", upload(picture(), "bell.png"))
    chat.say("Grüße 🔔")
    first.call("devices.createToken", {"name": "gone"})
    first.kill()
    sql(first, "UPDATE cto_seat SET scan = 'null', memory_updated_at = ?, identity_author_id = NULL", MOMENT)
    sql(first, "DELETE FROM accounts_device WHERE name = 'gone'")  # its id stays used
    sql(first, "UPDATE chat_spend SET cost_usd = 0.00000123")
    sql(first, "UPDATE chat_session SET warm_on = '', resume_token = ''")
    for table in ("chat_heartbeat", "accounts_signinlink"):
        sql(first, f"DELETE FROM {table}")
    (chat.root / "bin").mkdir()
    (chat.root / "bin/run").write_bytes(b"\0\xff")
    (chat.root / "bin/run").chmod(0o755)
    (chat.root / "link").symlink_to(first.user_home)
    (first.user_home / "private").write_text("Not the chat's.")
    os.mkfifo(chat.root / "pipe")

    assert f"{chat.session_id}/pipe" in succeeds(first, "backup", tmp_path / "first")
    assert (tmp_path / "first").stat().st_mode & 0o777 == 0o600
    assert not [name for name in entries_of(tmp_path / "first") if name.endswith("private")]
    second, third = new_product(first_start=True, DATABASE_URL=new_database()), new_product(first_start=True)
    succeeds(second, "restore", "--keep-access", tmp_path / "first")
    succeeds(second, "backup", tmp_path / "second")
    succeeds(third, "restore", "--keep-access", tmp_path / "second")

    assert contents(third) == contents(first)
    assert (third.home / "secret-key").read_text() == (first.home / "secret-key").read_text()
    workspace = third.home / chat.root.relative_to(first.home)
    assert (workspace / "bin/run").read_bytes() == b"\0\xff" and os.access(workspace / "bin/run", os.X_OK)
    assert (workspace / "link").readlink() == first.user_home
    assert "not empty" in refusal(second, "restore", tmp_path / "first")
    first.env["DATABASE_URL"] = new_database()
    assert "A server has used" in refusal(first, "restore", tmp_path / "first")


def test_a_busy_server_gives_one_snapshot(product, tmp_path):
    cto, stop = product.new_project(), threading.Event()

    def write():
        while not stop.is_set():
            for frozen in (True, False):
                cto.call("walls.updateSettings", {"frozen": frozen})

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            succeeds(product, "backup", tmp_path / "backup")
        finally:
            stop.set()
        writing.result()
    entries = entries_of(tmp_path / "backup")
    tables = json.loads(entries["manifest.json"])["tables"]
    lines = {name: b"".join(v for k, v in entries.items() if k.startswith(f"rows/{name}/")) for name in tables}
    assert {name: text.count(b"\n") for name, text in lines.items()} == {k: v["rows"] for k, v in tables.items()}
    assert json.loads(lines["walls_audithead"])[1] == tables["walls_auditentry"]["rows"] > 0


def test_what_was_under_way_is_not_done_again(new_product, model, mailbox, tmp_path):
    first = new_product(EMAIL_URL=mailbox.url).start()
    cto = first.new_project().open()
    for status in ("approved", "sending", "held"):
        cto.call("walls.draftEmail", EMAIL | {"subject": status})
    turn, _ = cto.begin(model)
    first.kill()
    sql(first, "UPDATE walls_draft SET status = payload ->> 'subject', decided_by_id = asked_for_id")
    columns = "walls_yes (draft_id, kind, payload_hash, given_by_id, expires_at)"
    yes = "SELECT id, kind, payload_hash, asked_for_id, '2999-01-01' FROM walls_draft WHERE status = 'approved'"
    sql(first, f"INSERT INTO {columns} {yes}")
    undo_a_migration(first)  # so it is also a backup of an earlier version
    succeeds(first, "backup", tmp_path / "backup")

    second = new_product(first_start=True, EMAIL_URL=mailbox.url)
    assert "“May have been sent”: 2." in succeeds(second, "restore", tmp_path / "backup")
    for table in ("chat_heartbeat", "accounts_signinlink", "django_session", "walls_yes WHERE spent_at IS NULL"):
        assert sql(second, f"SELECT * FROM {table}") == []
    cto.product = second
    second.start()
    assert (cto.ending(turn), cto.answer(turn)) == ("interrupted", "The first half")
    cto.say("Are you there?")
    drafts = {each["payload"]["subject"]: each["status"] for each in cto.call("walls.listRequests")["requests"]}
    assert drafts == {"approved": "maybe_sent", "sending": "maybe_sent", "held": "held"}
    assert not mailbox.mails


@pytest.mark.parametrize("way", ["embedded", "team", "before-migration"])
def test_a_restore_revives_no_access(new_product, tmp_path, way):
    first = new_product().start()
    cto = first.new_project()
    tokens = [first.token, cto.add_user("leaver", "owner")]
    first.cli("user", "add", "leaver", "--admin")
    links = [re.search(r"/sign-in/\S+", first.cli("user", "link"))[0] for _ in range(2)]
    first.http.post(links[0], data=press_on(first.http.get(links[0]).text))
    password = dict.fromkeys(("new_password1", "new_password2"), "an old pass phrase")
    first.http.post("/account/password", data=password | press_on(first.http.get("/account/password").text))
    invitation = re.search(r"/join/[\w-]+", str(cto.call("team.invite", {"role": "member"})))[0]
    cookies = dict(first.http.cookies)
    assert first.http.get("/account").status_code == 200
    first.kill()
    assert sql(first, "SELECT count(*) FROM accounts_user WHERE password NOT LIKE '!%'") == [(1,)]
    if way == "before-migration":
        sql(first, "DROP TABLE environments_provisions")
        sql(first, "DELETE FROM django_migrations WHERE app = 'environments'")
        succeeds(second := first, "token", "list")
        (copy,) = (first.home / way).glob("*.sqlite3")
        for file in first.home.glob("ade.sqlite3*"):
            file.unlink()
        shutil.copy(copy, first.home / "ade.sqlite3")
        second.token = None
    else:
        succeeds(first, "backup", tmp_path / "backup")
        told = succeeds(second := new_product(way, first_start=True), "restore", tmp_path / "backup")
        assert told.endswith("leaver is an admin.\nleaver is owner in shop.\n")
    cto.product = second.start()

    assert [second.post("projects.list", token=token).status_code for token in tokens] == [401, 401]
    second.http.cookies = cookies
    assert [second.http.get(path).status_code for path in ("/account", links[1], invitation)] == [302, 403, 404]
    form = {"username": "owner", "password": "an old pass phrase"} | press_on(second.http.get("/sign-in").text)
    assert "password is wrong" in second.http.post("/sign-in", data=form).text
    leaver = second.cli("token", "create", "--user", "leaver")
    assert cto.call("team.invite", {"role": "member"}, token=leaver) and cto.call("team.list")


def test_a_bad_backup_is_refused_and_changes_nothing(new_product, tmp_path):
    source, target = new_product(), new_product(first_start=True)
    assert "nothing to back up" in refusal(target, "backup", tmp_path / "good")
    assert "No such file" in refusal(source, "backup", tmp_path / "absent/good")
    assert "outside the state folder" in refusal(source, "backup", source.home / "ade.sqlite3")
    assert not list(tmp_path.iterdir())
    succeeds(source, "backup", tmp_path / "good")
    key, good = (target.home / "secret-key").read_text(), entries_of(tmp_path / "good")
    manifest, end = json.loads(good["manifest.json"]), {"end.json": good.pop("end.json")}

    def with_manifest(name, **changes):
        return repacked(tmp_path / name, good | end | {"manifest.json": json.dumps(manifest | changes).encode()})

    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-4])
    (tmp_path / "text").write_text("Not a backup.")
    for file, words in {
        tmp_path / "cut": "cut short",
        tmp_path / "text": "not a backup",
        with_manifest("format", format=2): "newer than this program",
        with_manifest("later", migrations=[*manifest["migrations"], ["chat", "9999_later"]]): "chat.9999_later",
        # Found only once the tables are made and the rows are in.
        repacked(tmp_path / "stray", good | {"files/../stray": b""} | end): "damaged",
    }.items():
        assert words in refusal(target, "restore", file)
    target.env["ADE_SECRET_KEY"] = "another"
    assert "not this backup's key" in refusal(target, "restore", tmp_path / "good")
    assert sql(target, "SELECT name FROM sqlite_master") == []
    assert (target.home / "secret-key").read_text() == key
    assert not [path for path in target.home.iterdir() if path.is_dir() or path.name == "stray"]
    before = contents(source)
    assert "not empty" in refusal(source, "restore", tmp_path / "good")
    assert contents(source) == before


def test_a_backup_replaces_only_a_backup(new_product, tmp_path):
    product, backup, notes = new_product(), tmp_path / "ade.tar.gz", tmp_path / "notes.txt"
    succeeds(product, "backup", str(backup))
    succeeds(product, "backup", str(backup))
    notes.write_text("Precious")
    for other in (notes, repacked(tmp_path / "other.tar.gz", {"manifest.json": b"{}"})):
        before = other.read_bytes()
        assert "is not a backup" in refusal(product, "backup", str(other))
        assert other.read_bytes() == before


def test_an_embedded_database_is_copied_before_it_is_migrated(new_product):
    product = new_product()
    folder = product.home / "before-migration"
    assert not folder.exists()  # a new database needs none
    folder.mkdir()
    for number in (1, 2, 3):
        (folder / f"ade-{number:04}.sqlite3").touch()
        os.utime(folder / f"ade-{number:04}.sqlite3", (number, number))
    undo_a_migration(product)
    before = contents(product)
    told = succeeds(product, "token", "list")
    *older, copy = sorted(folder.iterdir())
    assert [path.name for path in older] == ["ade-0002.sqlite3", "ade-0003.sqlite3"]
    assert str(copy) in told and copy.stat().st_mode & 0o777 == 0o600
    assert "django_session" in contents(product)
    copy.replace(product.home / "ade.sqlite3")
    assert contents(product) == before | {"accounts_user": ANY, "accounts_device": []}


@pytest.mark.parametrize("command", ["serve", "worker", "token list", "backup file", "doctor"])
def test_a_newer_database_is_refused(new_product, command):
    product = new_product(models=False)
    if command == "worker":
        product.env["REDIS_URL"] = f"redis://127.0.0.1:{product.port}"  # it is refused before it connects
    sql(product, "INSERT INTO django_migrations (app, name, applied) VALUES ('chat', '9999_later', ?)", MOMENT)
    before = contents(product)
    done = product.run(*command.split(), *(["--port", str(product.port)] if command == "serve" else []))
    assert done.returncode == 1 and "The database is newer than this program" in done.stdout + done.stderr
    assert contents(product) == before
