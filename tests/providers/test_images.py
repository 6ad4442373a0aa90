"""Images on the real programs, straight on each runtime's conversation."""

import asyncio
import io
import json
import os
import random
import shutil
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import PIL.Image
import pytest

from adeproj.providers import runtimes
from adeproj.providers.errors import CannotSeeImages, ProviderError, classified
from adeproj.providers.events import Text
from adeproj.providers.protocol import Selection, Setup, TurnRequest
from adeproj.providers.sandboxing import sandboxed
from adeproj.providers.transcript import AssistantMessage, Image, UserMessage, as_json, quoted_before
from adeproj.sandbox.confinement import Confinement
from adeproj.sandbox.launcher import Launcher
from tests.support.model_server import ANY_REQUEST_IS_A_TURN as MODEL
from tests.support.product import AGENT_PROGRAMS, model_env
from tests.support.repos import make_repo

OTHER_PROGRAMS = AGENT_PROGRAMS.parents[2] / "other-agents/node_modules/.bin"
needs_other_programs = pytest.mark.skipif(not OTHER_PROGRAMS.exists(), reason="`make test` installs Droid and Pi")
REFUSALS = {
    "llama.cpp": (
        500,
        "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj",
    ),
    "vllm": (400, "Qwen/Qwen3-8B is not a multimodal model"),
    "vllm-limit": (400, "At most 0 image(s) may be provided in one prompt."),
    "ollama": (400, "Multimodal data provided, but model does not support multimodal requests."),
    "ollama-no-projector": (500, "this model is missing data required for image input"),
    "openai": (400, "Invalid content type. image_url is only supported by certain models."),
    "openrouter": (404, "No endpoints found that support image input"),
    "anthropic": (400, "'claude-3-5-haiku-20241022' does not support image input."),
}


def noise(kind, side):
    file = io.BytesIO()
    PIL.Image.frombytes("RGB", (side, side), random.Random(side).randbytes(side * side * 3)).save(file, kind)
    return Image(f"image/{kind}", file.getvalue())


PNG, JPEG = noise("png", 200), noise("jpeg", 96)
HISTORY = [UserMessage(text="Look.", images=[PNG]), AssistantMessage(text="Seen.")]


def assert_shown(request, images, provider):
    if provider != "droid":
        assert request.images == [image.data for image in images]
        return
    # Droid encodes them anew, which only a PNG's pixels survive.
    shown = [PIL.Image.open(io.BytesIO(data)) for data in request.images]
    sent = [PIL.Image.open(io.BytesIO(image.data)) for image in images]
    assert [each.size for each in shown] == [each.size for each in sent]
    assert shown[0].convert("RGB").tobytes() == sent[0].tobytes()


def refusal_by(vendor):
    status, message = REFUSALS[vendor]
    return status, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


class Listener:
    """The host of a turn in which no tool is called."""

    def __init__(self):
        self.steers, self.answer = asyncio.Queue(), ""

    def emit(self, event):
        self.answer += event.text if isinstance(event, Text) else ""


class Talk:
    def __init__(self, runner, conversation, setup):
        self._runner, self._conversation, self._setup = runner, conversation, setup

    def say(self, prompt, images=(), history=(), *, resume=False):
        token, host = self._conversation.resume_token if resume else "", Listener()
        request = TurnRequest(setup=self._setup, history=[*history], prompt=prompt, images=images, resume_token=token)
        self._runner.run(asyncio.wait_for(self._conversation.run(request, host), 90))
        return host.answer


def own_settings(address):
    """Models that the agents know from the user's own files. `blind` is declared as text-only."""
    pi = {"baseUrl": address, "api": "openai-completions", "apiKey": "dummy"}
    pi["models"] = [{"id": MODEL, "input": ["text", "image"]}, {"id": "blind"}]
    droid = {"baseUrl": address, "provider": "generic-chat-completion-api", "apiKey": "dummy"}
    droid_models = [
        droid | {"model": name, "displayName": name, "noImageSupport": name == "blind"} for name in (MODEL, "blind")
    ]
    opencode = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": address}, "models": {"blind": {}}}
    return {
        ".pi/agent/models.json": {"providers": {"local": pi}},
        ".factory/settings.json": {"customModels": droid_models},
        ".config/opencode/opencode.json": {"provider": {"own": opencode}},
    }


@pytest.fixture
def talk_to(model, tmp_path):
    home, state = tmp_path / "user", tmp_path / "state"
    state.mkdir()
    for name, settings in own_settings(f"{model.address}/v1").items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(json.dumps(settings))
    path = os.pathsep.join(map(str, (OTHER_PROGRAMS, AGENT_PROGRAMS, Path(shutil.which("git")).parent, os.defpath)))
    env = {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "FACTORY_API_KEY": "dummy"}

    @contextmanager
    def start(provider, name):
        setup = Setup(
            selection=Selection(provider=provider, model=name),
            credentials=model_env(model),
            context_window=128_000,
            confinement=Confinement(workspace=make_repo(tmp_path / "shop"), urls=(model.address,)),
            system_prompt="Answer briefly.",
        )
        with mock.patch.dict(os.environ, env, clear=True), asyncio.Runner() as runner:
            conversation = sandboxed.converse(runner.run(runtimes.load(provider)), Launcher(state))
            try:
                yield Talk(runner, conversation, setup)
            finally:
                runner.run(conversation.close())

    model.summary.text = "Understood."  # these requests lack the server's tools, so they pass for summaries
    return start


@pytest.mark.parametrize(
    ("provider", "name", "vendor"),
    [
        ("api", "local/alpha", "llama.cpp"),
        ("api", "openai/gpt-5.5", "openai"),
        ("api", "anthropic/claude-sonnet-5-5", "anthropic"),
        ("claude", "anthropic/claude-sonnet-5-5", "anthropic"),
        ("codex", "openai/gpt-5.5", "openai"),
        ("opencode", "local/alpha", "llama.cpp"),
        pytest.param("droid", f"droid/custom:{MODEL}-0", "openai", marks=needs_other_programs),
        pytest.param("pi", f"pi/local/{MODEL}", "openai", marks=needs_other_programs),
    ],
)
@pytest.mark.slow
def test_images_reach_the_model_and_a_refused_turn_can_run_without_them(talk_to, model, provider, name, vendor):
    with talk_to(provider, name) as talk:
        assert talk.say("Look.", [PNG]) == "Understood."
        assert_shown(model.requests[-1], [PNG], provider)

        talk.say("", [JPEG], HISTORY, resume=True)
        assert_shown(model.requests[-1], [PNG, JPEG], provider)

        talk.say("Afresh.", [JPEG], HISTORY)
        assert_shown(model.requests[-1], [PNG, JPEG], provider)

        model.image_refusal = refusal_by(vendor)
        with pytest.raises(CannotSeeImages):
            talk.say("Once more.", [], HISTORY)
        assert talk.say("Once more.", [], [UserMessage(text="Look."), HISTORY[1]]) == "Understood."
        assert model.requests[-1].conversation.count("Once more.") == 1


@pytest.mark.parametrize(
    ("provider", "name"),
    [
        ("opencode", "own/blind"),
        pytest.param("droid", "droid/custom:blind-0", marks=needs_other_programs),
        pytest.param("pi", "pi/local/blind", marks=needs_other_programs),
    ],
)
@pytest.mark.slow
def test_an_agent_that_would_leave_the_images_out_is_not_asked(talk_to, model, provider, name):
    with talk_to(provider, name) as talk, pytest.raises(CannotSeeImages):
        talk.say("Look.", [PNG])
    assert not model.requests


def test_a_refusal_of_images_that_were_not_ours_is_a_plain_failure(talk_to, model):
    model.summary.error = refusal_by("llama.cpp")
    with talk_to("api", "local/alpha") as talk, pytest.raises(ProviderError, match="can't see images") as raised:
        talk.say("Hello.")
    assert type(raised.value) is ProviderError


@pytest.mark.parametrize("vendor", REFUSALS)
def test_each_vendors_refusal_is_recognised(vendor):
    status, message = REFUSALS[vendor]
    assert isinstance(classified("The model", message, status=status), CannotSeeImages)


def test_a_quoted_history_says_whose_each_image_is():
    *images, text = quoted_before(HISTORY, "And this?", [JPEG])
    assert images == [PNG, JPEG]
    assert "image 1 belongs to message 1 of that list.\nAttached image 2 belongs to the new message." in text
    assert json.loads(as_json(HISTORY))[0] == HISTORY[0].dump() == {"role": "user", "text": "Look."}
