"""A server gets its embedding model on first use."""

import os

import pytest

from tests.support import embedding
from tests.support.waiting import until

FACT = "We keep everything in Postgres, since Mongo gave us nothing."


def texts(cto, query):
    return [row["text"] for row in cto.call("cto.searchMemory", {"query": query, "kinds": ["fact"]})["rows"]]


def status(cto):
    return cto.call("cto.getSearchStatus")["embedding"]


@pytest.fixture
def hub():
    with embedding.Hub() as server:
        yield server


@pytest.mark.parametrize("mode", ["embedded", "team"])
def test_search_goes_by_words_during_the_download_and_needs_no_hub_after_it(new_product, hub, mode):
    product = new_product(mode, ADE_EMBEDDING_MODEL="", HF_ENDPOINT=hub.url).start()
    cto = product.new_project().open()
    cto.call("cto.saveMemory", {"fact": FACT})
    until(lambda: status(cto)["state"] == "downloading", "the download begins")
    if mode == "embedded":  # of several processes on one host, only the one that downloads knows how far it is
        until(lambda: 0 < status(cto)["percent"] <= 50, "progress is shown")
    assert (texts(cto, "Mongo"), texts(cto, "Which database do we use?")) == ([FACT], [])
    assert cto.call("cto.searchMemory", {"query": "Mongo"})["pending"] > 0
    assert "by words alone until" in product.run("doctor").stdout
    cto.say("A turn does not wait for it.")

    hub.proceed.set()
    embedding.caught_up(cto)
    assert texts(cto, "Which database do we use?") == [FACT]
    hub.requests.clear()
    assert f"by meaning, with {embedding.NAME}" in product.run("doctor").stdout
    assert hub.requests == []


def test_a_model_that_the_hub_lacks_leaves_nothing_pending(new_product, hub):
    cto = new_product(ADE_EMBEDDING_MODEL="example/absent", HF_ENDPOINT=hub.url).start().new_project()
    cto.call("cto.saveMemory", {"fact": FACT})
    embedding.caught_up(cto)
    assert "by words alone, because example/absent can't be loaded" in status(cto)["message"]
    assert texts(cto, "Mongo") == [FACT]


@pytest.mark.online
def test_the_default_model_comes_from_the_real_hub(new_product):
    names = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "REQUESTS_CA_BUNDLE")
    reach = {
        name: value for name, value in os.environ.items() if name.startswith(names) or name.lower().endswith("_proxy")
    }
    cto = new_product(ADE_EMBEDDING_MODEL="", **reach).start().new_project()
    cto.call("cto.saveMemory", {"fact": FACT})
    embedding.caught_up(cto)
    assert texts(cto, "Which database do we use?") == [FACT], status(cto)
