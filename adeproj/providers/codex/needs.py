"""What Codex needs in a sandbox, where its folder is the chat's own."""

import os
from pathlib import Path

import tomli_w

from adeproj.core.wire import Json
from adeproj.providers.catalog.vendors import BASE_URLS, LOGIN_HOSTS, TOKEN_HOSTS
from adeproj.providers.mcp.users_servers import UsersServers
from adeproj.providers.protocol import Setup
from adeproj.providers.sandboxing import own_settings
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.confinement import HOME

FOLDER = ".codex"
LOGIN = "auth.json"
SUBSCRIPTION_URL = "https://chatgpt.com/backend-api/codex"
_SETTINGS = ("config.toml", "AGENTS.md", "AGENTS.override.md", "hooks.json", "rules", "prompts", "skills")


def users_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / FOLDER)


def for_setup(setup: Setup) -> ProgramNeeds:
    logs_in = "OPENAI_API_KEY" not in setup.credentials
    config_file = users_folder() / "config.toml"
    config = own_settings.read_trusted(config_file, setup.confinement)
    servers = UsersServers({}, are_loaded=not setup.config.strict_mcp_config)
    routes = {"mcp_servers": servers.take(config.pop("mcp_servers"))} if "mcp_servers" in config else {}
    needs = ProgramNeeds(
        settings={f"{FOLDER}/{name}": users_folder() / name for name in _SETTINGS},
        rewritten={config_file: tomli_w.dumps(config | routes)} if routes else {},
        own_servers=servers.taken,
        logs_in=logs_in,
        login_url=_login_url(config),
        logins={f"{FOLDER}/{LOGIN}": users_folder() / LOGIN if logs_in else None},
        token_hosts=TOKEN_HOSTS,
        copies={f"{FOLDER}/.keep": ""},  # it will not start without its folder
        env={"CODEX_HOME": str(HOME / FOLDER)},
        hosts=LOGIN_HOSTS["openai"] if logs_in else (),
    )
    return own_settings.with_what_they_name(needs, config if logs_in else {})


def _login_url(config: Json) -> str:
    """Return the address to which Codex takes its login, unless the user has given it a provider of their own."""
    if config.get("model_provider", "openai") != "openai" or "profile" in config:
        return ""
    is_subscription = own_settings.read(users_folder() / LOGIN).get("tokens")
    return str(config.get("openai_base_url") or (SUBSCRIPTION_URL if is_subscription else BASE_URLS["openai"]))
