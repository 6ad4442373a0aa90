"""What Claude Code needs in a sandbox, where its folder is the chat's own."""

import importlib.util
import json
import os
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers import own_settings
from adeproj.providers.protocol import Setup
from adeproj.providers.vendors import LOGIN_HOSTS
from adeproj.sandbox.confinement import HOME, Needs

FOLDER = ".claude"
LOGIN = ".credentials.json"
SESSIONS = f"{FOLDER}/projects"
_SETTINGS = ("settings.json", "CLAUDE.md", "rules", "agents", "commands", "skills", "hooks", "plugins", "output-styles")
_ACCOUNT = ("oauthAccount", "primaryApiKey")
_OF_A_PROJECT = (
    *("mcpServers", "disabledMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers"),
    "hasTrustDialogAccepted",
)


def bundled_program() -> Path | None:
    """Found without importing its library."""
    library = importlib.util.find_spec("claude_agent_sdk")
    return Path(library.origin).parent / "_bundled" / "claude" if library and library.origin else None


def users_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / FOLDER)


def users_profile() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")


def for_setup(setup: Setup) -> Needs:
    logs_in, loads_own = "ANTHROPIC_API_KEY" not in setup.credentials, setup.config.loads("user")
    profile = own_settings.read_trusted(users_profile(), setup.confinement)
    servers = _servers_in(profile, setup.cwd) if loads_own and not setup.config.strict_mcp_config else {}
    needs = Needs(
        settings={f"{FOLDER}/{name}": users_folder() / name if loads_own else None for name in _SETTINGS},
        logins={f"{FOLDER}/{LOGIN}": users_folder() / LOGIN if logs_in else None},
        # The real one also tells of the user's other projects and prompts.
        copies={f"{FOLDER}/.claude.json": json.dumps(servers | _only(profile, _ACCOUNT if logs_in else ()))},
        env={"CLAUDE_CONFIG_DIR": str(HOME / FOLDER)},
        withheld=() if logs_in else ("CLAUDE_CODE_OAUTH_TOKEN",),
        hosts=LOGIN_HOSTS["anthropic"] if logs_in else (),
    )
    settings = own_settings.read_trusted(needs.settings[f"{FOLDER}/settings.json"], setup.confinement)
    return own_settings.with_what_they_name(needs, [servers, settings.get("hooks"), settings.get("env")])


def _servers_in(profile: Json, cwd: Path) -> Json:
    project = _only(profile.get("projects", {}).get(str(cwd), {}), _OF_A_PROJECT)
    return _only(profile, ("mcpServers",)) | {"projects": {str(cwd): project}}


def _only(table: Json, keys: tuple[str, ...]) -> Json:
    return {key: table[key] for key in keys if key in table}
