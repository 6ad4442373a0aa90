"""A secret key that is not the database's stops the server."""

import sqlite3
from contextlib import closing

import pytest
from django.apps import apps

from adeproj.cli.upkeep.secret_key import PLACES, WITNESS
from tests.operations.test_backups import refusal, succeeds


@pytest.mark.parametrize("mode", ["embedded", "team"])
def test_a_lost_or_other_key_is_refused_until_it_is_back_or_reset(new_product, tmp_path, mode):
    product = new_product(mode).start()
    cto = product.new_project()
    cto.call("work.setSecret", {"name": "SHOP_TOKEN", "value": "plum-tree-orchard"})
    cto.call("work.setGitHubToken", {"token": "a-dummy-token"})
    product.kill()
    (file := product.home / "secret-key").rename(tmp_path / "key")
    commands = [["serve", "--port", str(product.port)], ["token", "create"], ["backup", tmp_path / "backup"]]
    for command in commands + [["worker"]] * product.team:
        said = refusal(product, *command)
        assert "key is missing" in said and "reset-key" in said and not file.exists()
    assert "FAIL  Secret key" in product.run("doctor").stdout
    assert product.run("reset-key").returncode == 1 and not file.exists()

    (tmp_path / "key").rename(file)
    assert "nothing was changed" in succeeds(product, "reset-key", "--yes")
    product.env["ADE_SECRET_KEY"] = "another"
    assert "in ADE_SECRET_KEY is not the one" in refusal(product, "token", "list")
    assert product.run("reset-key").returncode == 1 and refusal(product, "token", "list")  # nobody said yes
    assert "GitHub tokens: 1" in succeeds(product, "reset-key", "--yes")
    product.start()
    assert cto.call("work.getEnvironment")["secrets"] == []
    assert cto.call("work.setSecret", {"name": "NEW", "value": "pear-tree-orchard"})["secrets"] == ["NEW"]


def test_a_database_of_an_earlier_version_is_judged_by_what_it_has_saved(new_product):
    product = new_product().start()
    product.new_project().call("work.setGitHubToken", {"token": "a-dummy-token"})
    product.kill()
    with closing(sqlite3.connect(product.home / "ade.sqlite3")) as database, database:
        assert database.execute("DELETE FROM accounts_secret WHERE name = ?", [WITNESS]).rowcount
    product.env["ADE_SECRET_KEY"] = "another"
    assert "is not the one" in refusal(product, "token", "list")
    del product.env["ADE_SECRET_KEY"]
    succeeds(product, "token", "list")


def test_every_encrypted_column_is_known():
    fields = (field for model in apps.get_models() for field in model._meta.fields)
    encrypted = {(field.model, field.name) for field in fields if field.name.startswith(("sealed", "ciphertext"))}
    assert encrypted == {(place.model, column) for place in PLACES for column in place.columns}
