"""A login that the server can't use is refused with the reason, and never reads as "not logged in"."""

import asyncio
import json

import pytest

from adeproj.providers import runtimes


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("OAUTH_TOKEN", "USE_BEDROCK", "USE_VERTEX", "USE_FOUNDRY"):
        monkeypatch.delenv(f"CLAUDE_CODE_{name}", raising=False)
    return tmp_path


def problem_of(provider, **credentials):
    async def ask():
        return (await (await runtimes.load(provider)).offers(credentials))[0].problem

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}, "set up for Amazon Bedrock"),
        ({"env": {"CLAUDE_CODE_USE_VERTEX": 1}}, "set up for Google Vertex AI"),
        ({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:4000", "ANTHROPIC_AUTH_TOKEN": "dummy"}}, "For a gateway"),
        ({"apiKeyHelper": "print-key"}, "gets its key through"),
        ({"env": {"CLAUDE_CODE_USE_BEDROCK": "0"}}, "is not logged in"),
        ({"env": []}, "is not logged in"),
    ],
)
def test_claude_codes_settings_give_the_reason(home, settings, reason):
    (home / "settings.json").write_text(json.dumps(settings))
    assert reason in problem_of("claude")
    assert problem_of("claude", ANTHROPIC_AUTH_TOKEN="dummy") is None


def test_the_servers_environment_gives_the_reason(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "true")
    assert "set up for Amazon Bedrock" in problem_of("claude")


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ('cli_auth_credentials_store = "keyring"', "in the system's keyring"),
        ('cli_auth_credentials_store = "auto"', "in the system's keyring"),
        ('model_provider = "azure"', "set up for the provider azure"),
        ('cli_auth_credentials_store = "file"', "is not logged in"),
    ],
)
def test_codexs_settings_give_the_reason(home, config, reason):
    (home / "config.toml").write_text(config)
    assert reason in problem_of("codex")
    assert problem_of("codex", OPENAI_API_KEY="dummy") is None
