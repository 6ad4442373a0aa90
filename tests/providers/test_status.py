from tests.support.product import CLAUDE, CODEX, OPENCODE
from tests.support.waiting import until


def test_the_status_is_probed_then_cached_until_a_refresh(embedded):
    fresh = embedded.call("providers.status", {"refresh": True})["providers"]
    assert list(fresh) == ["claude", "codex", "api", "opencode", "cursor", "droid", "pi"]
    codex = fresh["codex"]
    assert (codex["installed"], codex["authMethod"], codex["stale"], codex["detail"]) == (True, "api-key", False, None)
    assert codex["version"].startswith("0.16")
    assert not fresh["cursor"]["installed"]
    assert fresh["cursor"]["installCommand"] in fresh["cursor"]["detail"]
    assert embedded.call("providers.status")["providers"]["codex"] == codex | {"stale": True}
    assert embedded.call("providers.status", {"refresh": True})["providers"]["codex"]["checkedAt"] > codex["checkedAt"]


def test_the_catalog_says_what_is_ready_and_how_to_get_the_rest(chat):
    offers = {(offer["provider"], offer["vendor"]): offer for offer in chat.call("chat.modelCatalog")["offers"]}
    assert offers["opencode", "local"]["problem"] is None
    assert OPENCODE["model"] in [info["model"] for info in offers["opencode", "local"]["models"]]
    assert "opencode auth login" in offers["opencode", "opencode"]["problem"]
    assert "npm install" in offers["droid", "droid"]["problem"]


def test_a_turn_on_a_missing_program_says_how_to_install_it(chat):
    chat.call("chat.updateSession", {"provider": "droid", "model": "default"})
    (error,) = chat.events("error", chat.say("Hello.", expect="failed"))
    assert (error["errorInfo"], "npm install -g droid" in error["message"]) == ("model_not_ready", True)


def test_warm_runtimes_are_capped_and_closed_when_idle(new_product, model):
    product = new_product(ADE_WARM_RUNTIMES="1", ADE_WARM_SECONDS="4").start()

    def programs():
        return {child.name() for child in product.descendants()} & {"claude", "codex"}

    project = product.new_project()
    project.new_chat(CLAUDE).say("Hello.")
    assert programs() == {"claude"}
    project.new_chat(CODEX).say("Hello.")
    assert programs() == {"codex"}
    until(lambda: not product.descendants(), "the idle one is closed")
