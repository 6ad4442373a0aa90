"""What is erased leaves SQLite's files too."""

import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.db.backends.sqlite3.base import DatabaseWrapper

from adeproj.core.db import traces


@pytest.fixture
def file(tmp_path):
    """A table with one row, and an old copy of another in the middle of its page."""
    with closing(sqlite3.connect(path := tmp_path / "notes.sqlite3")) as database:
        database.executescript(
            "PRAGMA page_size=4096; PRAGMA journal_mode=WAL; CREATE TABLE note(text); INSERT INTO note VALUES('Bells')"
        )
    with path.open("r+b") as opened:
        opened.seek(4096 + 2000)
        opened.write("The code is Ölwanne".encode())
    return path


@pytest.mark.parametrize(("word", "is_written_anew"), [("Ölwanne", True), ("CODE", True), ("Bells", False)])
def test_the_file_is_written_anew_only_if_the_words_linger(file, django_db_blocker, word, is_written_anew):
    database = DatabaseWrapper(connection.settings_dict | {"NAME": file, "OPTIONS": {}})
    with django_db_blocker.unblock(), closing(database):
        traces.clear(database, [word])
        assert database.cursor().execute("SELECT text FROM note").fetchall() == [("Bells",)]
        assert any(b"lwanne" in each.read_bytes() for each in file.parent.iterdir()) != is_written_anew
