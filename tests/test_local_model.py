"""`ade serve --local-model`, with the real llama-server."""

import os
from pathlib import Path

import httpx
import pytest

from adeproj.chat.context import model_access
from adeproj.cli.serving import local_model
from adeproj.core.errors import Refusal
from tests.support.product import Cto
from tests.support.repos import make_repo
from tests.support.services import find_program
from tests.support.waiting import all_gone, until
from tests.tiny_model import write_tiny_model

INSTALL = "brew install llama.cpp, or micromamba create -p .tools/llama -c conda-forge llama.cpp"


@pytest.fixture
def llama_folder(tmp_path):
    """A folder for the PATH that holds llama-server alone."""
    program = find_program("llama-server", INSTALL, [Path(__file__).parent.parent / ".tools/llama/bin"])
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/llama-server").symlink_to(program)
    return tmp_path / "bin"


def llama_of(product):
    return next(child for child in product.descendants() if child.name() == "llama-server")


def test_one_command_gives_an_answering_cto_whose_model_lives_and_dies_with_it(
    new_product, llama_folder, tmp_path, settings, db
):
    file, repo = write_tiny_model(tmp_path / "tiny.gguf", window=24_576), make_repo(tmp_path / "shop")
    product = new_product(LLAMA_ARG_THREADS="1")  # with other models ready, which it must not prefer
    product.env["PATH"] += f"{os.pathsep}{llama_folder}"
    product.start("--project", str(repo), "--local-model", str(file))
    cto = Cto(product, product.call("projects.list")["projects"][0]["id"], repo)
    cto.session_id = cto.call("cto.ensureSession")["sessionId"]
    cto.settle()
    assert cto.answer(None) == "ok"
    info = cto.call("cto.getModelStatus")["info"]
    assert (info["model"], info["contextWindow"]) == ("local/tiny", 24_576)

    settings.ADE_HOME = product.home  # this process now finds the model as a worker on the same host does
    access = model_access.credentials()
    first = llama_of(product)
    assert {link.laddr.ip for link in first.net_connections() if link.status == "LISTEN"} == {"127.0.0.1"}
    with pytest.raises(Refusal, match="Omit --local-model"):
        local_model.start(file)

    def ask(key):
        try:
            url, body = f"{access['ADE_LOCAL_BASE_URL']}/completions", {"prompt": "Hello"}
            return httpx.post(url, json=body, headers={"Authorization": f"Bearer {key}"}, trust_env=False).status_code
        except httpx.TransportError:
            return None

    first.kill()
    until(lambda: all_gone([first]) and ask(access["ADE_LOCAL_API_KEY"]) == 200, "it is back at the same address")
    assert ask("wrong") == 401

    second = llama_of(product)
    product.kill()
    until(lambda: all_gone([second]), "llama-server has ended")
    assert model_access.credentials() == {}  # the record that was left behind is not trusted


def test_a_model_that_cannot_run_is_refused_with_the_cause(llama_folder, tmp_path, monkeypatch, db):
    whole = write_tiny_model(tmp_path / "whole.gguf", window=8192)
    (tmp_path / "cut.gguf").write_bytes(whole.read_bytes()[:-5000])
    (tmp_path / "page.gguf").write_text("<html>Sign in to download</html>")
    write_tiny_model(tmp_path / "narrow.gguf", window=512)
    for name, path, cause in [
        ("missing.gguf", llama_folder, "No such file"),
        ("page.gguf", llama_folder, "not a GGUF file"),
        ("narrow.gguf", llama_folder, "a window of 512 tokens"),
        ("cut.gguf", llama_folder, "corrupted or incomplete"),
        ("whole.gguf", tmp_path, "brew install llama.cpp"),
    ]:
        monkeypatch.setenv("PATH", str(path))
        with pytest.raises(Refusal, match=cause):
            local_model.start(tmp_path / name)
