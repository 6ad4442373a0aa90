"""A repository's instructions and skills reach each real program exactly once, and its hooks and servers don't."""

import json
import os
import re
from collections import Counter

import pytest

from tests.providers.test_droid_and_pi import PROGRAMS
from tests.providers.test_host_settings import declare_servers
from tests.support.model_server import ANY_REQUEST_IS_A_TURN as MODEL
from tests.support.model_server import Reply
from tests.support.product import ALPHA, CLAUDE, CODEX, OPENCODE
from tests.support.repos import commit_files
from tests.support.waiting import until
from tests.support.work import reports

DROID = {"provider": "droid", "model": f"droid/custom:{MODEL}-0"}
PI = {"provider": "pi", "model": f"pi/local/{MODEL}"}
HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hook.txt"}]}]}
FILES = {
    "AGENTS.md": "MARK-agents\n\n@docs/style.md @.env\n",
    "CLAUDE.md": "@AGENTS.md\nMARK-claude @.env\n",
    "docs/style.md": "MARK-style\n",
    "web/AGENTS.md": "MARK-web\n",
    "web/CLAUDE.md": "@AGENTS.md\nMARK-webclaude\n",
    "web/cart.js": "let total;\n",
    ".agents/skills/release/SKILL.md": "---\nname: release\ndescription: MARK-release\n---\nTag it.\n",
    ".claude/skills/review/SKILL.md": "---\nname: review-it\ndescription: MARK-review\n---\nRead it.\n",
    ".claude/settings.json": json.dumps({"hooks": HOOKS}),
    ".gitignore": ".env\n",
    ".env": "MARK-secret\n",
}
ALL_ONCE = dict.fromkeys(("agents", "claude", "style", "web", "webclaude", "release", "review"), 1)


def on(*selections):
    return pytest.mark.parametrize("selection", selections, ids=lambda selection: selection["provider"])


def marks(request):
    return Counter(re.findall(r"MARK-(\w+)", request.text))


@pytest.fixture
def shop(request, selection, model, model_server):
    """A project with those files, on a server that can run the selection."""
    if selection not in (DROID, PI):
        product = request.getfixturevalue("embedded")
    elif not PROGRAMS.exists():
        pytest.skip("`make test` installs Droid and Pi")
    else:
        product = request.getfixturevalue("new_product")(models=False, FACTORY_API_KEY="dummy")
        product.env["PATH"] = f"{PROGRAMS}{os.pathsep}{product.env['PATH']}"
        access = {"baseUrl": f"{model.address}/v1", "apiKey": "dummy"}
        custom = access | {"model": MODEL, "displayName": MODEL, "provider": "generic-chat-completion-api"}
        local = access | {"api": "openai-completions", "models": [{"id": MODEL}]}
        settings = {
            ".factory/settings.json": json.dumps({"customModels": [custom]}),
            ".pi/agent/models.json": json.dumps({"providers": {"local": local}}),
            ".pi/agent/AGENTS.md": "The user's own rule.",
        }
        for name, text in settings.items():
            (product.user_home / name).parent.mkdir(parents=True, exist_ok=True)
            (product.user_home / name).write_text(text)
        product.start()
    project = product.new_project("shop (new)")
    declare_servers(project.root)
    commit_files(project.root, FILES)
    return project


def read_in_web(selection, root):
    file = str(root / "web/cart.js")
    return {
        "claude": ("Read", {"file_path": file}),
        "droid": ("Read", {"file_path": file}),
        "opencode": ("read", {"filePath": file}),
        "codex": ("$shell", {"command": f"cat '{file}'"}),
    }.get(selection["provider"], ("read", {"path": file}))


def request_after_reading(shop, model, selection, **settings):
    chat = shop.new_chat(selection, permissionMode="full-auto", **settings)
    model.on("Look at the cart", Reply(calls=[read_in_web(selection, shop.root)]))
    chat.say("Look at the cart.")
    last = model.turns("Look at the cart")[-1]
    assert "let total" in last.text
    return last


@pytest.mark.slow
@on(ALPHA, CLAUDE, CODEX, OPENCODE, DROID, PI)
def test_a_plain_chat_gets_each_file_once_and_no_hook_or_server(shop, model, selection):
    request = request_after_reading(shop, model, selection)
    assert marks(request) == ALL_ONCE
    assert "intruder" not in request.text
    assert not list(shop.root.glob("*.txt"))
    assert request.text.count("The user's own rule.") == (selection == PI)


@pytest.mark.slow
@on(ALPHA, CLAUDE, CODEX, OPENCODE)
def test_the_projects_own_settings_bring_no_second_copy(shop, model, selection):
    assert marks(request_after_reading(shop, model, selection, settingSources="project")) == ALL_ONCE


@pytest.mark.slow
@on(ALPHA, CLAUDE, CODEX, OPENCODE, PI)
def test_no_setting_sources_load_nothing(shop, model, selection):
    shop.new_chat(selection, permissionMode="full-auto", settingSources="none").say("Hello.")
    assert not marks(model.turns("Hello.")[0])
    chat = shop.new_chat(selection, permissionMode="full-auto", settingSources="none")
    model.on("Look at the cart", Reply(calls=[read_in_web(selection, shop.root)]))
    chat.say("Look at the cart.")
    assert not marks(model.turns("Look at the cart")[-1])
    assert ("Use `cat`" if selection == OPENCODE else "let total") in chat.events("tool_result")[0]["result"]


@pytest.mark.slow
@on(DROID)
def test_a_runtime_that_would_load_declined_files_does_not_start(shop, model, selection):
    chat = shop.new_chat(selection, permissionMode="full-auto", settingSources="none")
    (error,) = chat.events("error", chat.say("Hello.", expect="failed"))
    assert "Droid can't be kept from loading .agents/skills/release/SKILL.md" in error["message"]
    assert not model.requests


@pytest.mark.slow
@on(ALPHA, CLAUDE, CODEX, OPENCODE)
def test_the_cto_and_its_worker_get_each_file_once(shop, model, selection):
    cto = shop.open(selection)
    cto.say("Good morning.")
    opening, morning = model.turns()
    assert marks(morning) == ALL_ONCE
    assert morning.system == opening.system
    assert cto.call("cto.previewSystemPrompt")["prompt"] in morning.system
    worker = cto.new_chat()
    worker.session_id = cto.call("work.spawn")["sessionId"]
    worker.say("Round the prices.")
    until(lambda: reports(cto), "the CTO hears the verdict")
    cto.settle()
    assert marks(model.turns("Round the prices.")[0]) == ALL_ONCE


@pytest.mark.slow
@on(DROID, PI)
def test_a_prompt_that_is_sent_again_as_a_message_does_not_repeat_them(shop, model, selection):
    cto = shop.open(selection)
    cto.call("cto.updateMemory", {"memory": "- Prices are in kroner."})
    cto.say("Good morning.")
    morning = model.turns("Good morning.")[0]
    assert "Prices are in kroner." in morning.text
    assert [marks(morning)[name] for name in ("agents", "claude", "style")] == [1, 1, 1]


@pytest.mark.slow
@on(CLAUDE)
def test_the_users_own_local_file_imports_no_second_copy(shop, model, selection):
    (shop.root / "CLAUDE.local.md").write_text("MARK-local @AGENTS.md\n")
    shop.open(selection)
    assert marks(model.turns()[0]) == ALL_ONCE | {"local": 1}


@on(ALPHA | {"model": "local/tiny"})
def test_a_cto_with_a_window_of_8k_answers_beside_long_instructions(embedded, model, selection):
    cto = embedded.new_project()
    skills = {f".agents/skills/s{number}/SKILL.md": f"---\ndescription: {'Do it. ' * 40}\n---" for number in range(30)}
    commit_files(cto.root, {"AGENTS.md": "Keep every price in whole kroner.\n" * 3000} | skills)
    cto.open(selection).say("Good morning.")
    assert "Cut here for lack of room" in model.turns("Good morning.")[0].system
    assert not cto.events("context_compact")
