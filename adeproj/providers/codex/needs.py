"""What Codex needs in a sandbox, where its folder is the chat's own."""

import os
from pathlib import Path

from adeproj.providers import own_settings
from adeproj.providers.protocol import Setup
from adeproj.providers.vendors import LOGIN_HOSTS
from adeproj.sandbox.confinement import HOME, Needs

FOLDER = ".codex"
LOGIN = "auth.json"
_SETTINGS = ("config.toml", "AGENTS.md", "AGENTS.override.md", "hooks.json", "rules", "prompts", "skills")


def users_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / FOLDER)


def for_setup(setup: Setup) -> Needs:
    logs_in = "OPENAI_API_KEY" not in setup.credentials
    needs = Needs(
        settings={f"{FOLDER}/{name}": users_folder() / name for name in _SETTINGS},
        logins={f"{FOLDER}/{LOGIN}": users_folder() / LOGIN if logs_in else None},
        copies={f"{FOLDER}/.keep": ""},  # it will not start without its folder
        env={"CODEX_HOME": str(HOME / FOLDER)},
        hosts=LOGIN_HOSTS["openai"] if logs_in else (),
    )
    config = own_settings.read_trusted(users_folder() / "config.toml", setup.confinement)
    servers = config.pop("mcp_servers", {})
    in_use = [config if logs_in else {}, {} if setup.config.strict_mcp_config else servers]
    return own_settings.with_what_they_name(needs, in_use)
