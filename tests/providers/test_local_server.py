"""A local model's real window and abilities, and that no request outgrows the window."""

import asyncio
import base64
import io

import pytest
from PIL import Image

from adeproj.providers.api.local import local_server
from tests.conftest import products
from tests.support.model_server import Reply
from tests.support.ollama import OllamaServer, Pulled

MODELS = {
    "vectors": Pulled(("embedding",), trained_window=512),
    "talker": Pulled(("completion",)),
    "laptop": Pulled(),
    "wide": Pulled(num_ctx=16_384),
    "old": Pulled(num_ctx=16_384, trained_window=2048),
}


@pytest.fixture(scope="module")
def ollama_server():
    with OllamaServer(MODELS) as server:
        yield server
        server.shutdown()


@pytest.fixture
def ollama(ollama_server):
    ollama_server.reset()
    ollama_server.default_window = 4096
    return ollama_server


@pytest.fixture(scope="module")
def product(request, tmp_path_factory, ollama_server):
    with products(request, tmp_path_factory, ollama_server) as make:
        yield make(models=False, ADE_LOCAL_BASE_URL=f"{ollama_server.address}/v1").start()


def chat_on(product, name):
    return product.new_project().new_chat({"provider": "api", "model": f"local/{name}"}, permissionMode="full-auto")


def listed_by(model):
    return asyncio.run(local_server.LocalServer(f"{model.address}/v1", "", 4096).models())


@pytest.mark.parametrize(
    ("fields", "window"),
    [
        ({"max_model_len": 32_768}, 32_768),
        ({"meta": {"n_ctx": 16_384, "n_ctx_train": 131_072}}, 16_384),
        ({"context_length": 200_000, "top_provider": {"context_length": None}}, 200_000),
        ({"context_length": 200_000, "top_provider": {"context_length": 64_000}}, 64_000),
        ({"context_window": 131_072}, 131_072),
        ({"max_context_length": 131_072, "loaded_context_length": 8192}, 8192),
        ({"max_input_tokens": "128000"}, 128_000),
        ({"context_length": 0, "max_model_len": None, "meta": None}, 4096),
    ],
)
def test_the_window_is_read_under_each_servers_name_for_it(model, fields, window):
    model.listing = [{"id": "one", **fields}]
    assert [info.context_window for info in listed_by(model)] == [window]


def test_an_embedding_model_is_known_by_its_name_where_the_server_does_not_say(model):
    model.listing = [{"id": "text-embedding-nomic-embed-text-v1.5"}, {"id": "qwen"}]
    assert [info.model for info in listed_by(model)] == ["local/qwen"]


def test_ollamas_models_have_their_real_windows_and_the_first_can_call_tools(product, ollama):
    models = product.call("personalChats.models", {"provider": "api"})["models"]
    assert [(each["model"], each["contextWindow"], each["callsTools"]) for each in models] == [
        ("local/laptop:latest", 4096, True),
        ("local/wide:latest", 16_384, True),
        ("local/old:latest", 2048, True),
        ("local/talker:latest", 4096, False),
    ]


def test_the_first_turn_has_the_window_that_ollama_chooses_on_loading(product, ollama):
    ollama.default_window = 32_768
    ollama.loaded.clear()
    chat = chat_on(product, "laptop")
    assert chat.events("done", chat.say("Hello."))[0]["contextWindow"] == 32_768


def test_an_embedding_model_is_refused_with_the_reason(product, ollama):
    chat = chat_on(product, "vectors")
    assert "can't chat" in chat.events("error", chat.say("Hello.", expect="failed"))[0]["message"]


def test_a_model_without_tools_is_offered_none_and_the_user_is_told_once(product, ollama):
    chat = chat_on(product, "talker")
    chat.say("Hello.")
    chat.say("Again.")
    assert [request.tools for request in ollama.requests] == [[], []]
    assert [notice["noticeKind"] for notice in chat.events("system_notice")] == ["no_tools"]


def test_a_model_without_vision_is_sent_no_image_and_the_user_is_told(product, ollama):
    chat, png = chat_on(product, "wide"), io.BytesIO()
    Image.new("RGB", (8, 8)).save(png, "PNG")
    upload = {"data": base64.b64encode(png.getvalue()).decode(), "filename": "dot.png"}
    path = product.call("chat.saveTempAttachment", upload, projectId=chat.project_id)["path"]
    turn = chat.call("chat.send", {"text": "Look.", "attachments": [{"path": path}]})["turnId"]
    assert chat.ending(turn) == "completed"
    assert [request.images for request in ollama.requests] == [[]]
    assert [notice["noticeKind"] for notice in chat.events("system_notice")] == ["images_unseen"]


def test_the_cto_talks_on_a_laptop_and_no_request_outgrows_the_window(product, ollama):
    cto = product.new_project().open({"provider": "api", "model": "local/laptop"})
    for number in range(8):
        cto.say(f"Point {number}: {'some words ' * 80}")
    assert not cto.events("error")
    assert cto.events("context_compact")
    assert max(request.size for request in ollama.requests) / 4 < 4096


def test_a_message_larger_than_the_window_is_never_sent(product, ollama):
    chat = chat_on(product, "laptop")
    (error,) = chat.events("error", chat.say("word " * 4000, expect="failed"))
    assert (error["errorInfo"], "OLLAMA_CONTEXT_LENGTH" in error["message"]) == ("context_overflow", True)
    assert not ollama.requests


def test_a_tool_loop_does_not_outgrow_the_window(product, ollama):
    chat = chat_on(product, "laptop")
    (chat.root / "long.txt").write_text("A line of the file.\n" * 500)
    ollama.on("", *[Reply(calls=[("read", {"path": "long.txt"})])] * 8)
    assert chat.answer(chat.say("Read it again and again.")) == "Understood."
    assert max(request.size for request in ollama.requests) / 4 < 4096


def test_an_answer_to_a_prompt_that_the_server_cut_is_not_kept(product, ollama):
    chat = chat_on(product, "laptop")
    chat.say("Some history.")
    ollama.on("Dense", Reply("From half the prompt.", input_tokens=4096))
    turn = chat.say("Dense digits.")
    assert chat.events("context_compact", turn)
    assert chat.events("system_notice", turn)[0]["discardedItems"] == [chat.events("text", turn)[0]["itemId"]]
