"""What Claude Code needs in a sandbox, where its folder is the chat's own."""

import importlib.util
import json
import os
import re
from pathlib import Path

from adeproj.core.masking import patterns
from adeproj.core.wire import Json
from adeproj.providers.catalog import vendors
from adeproj.providers.mcp.users_servers import UsersServers
from adeproj.providers.protocol import Setup
from adeproj.providers.sandboxing import own_settings
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.confinement import HOME

FOLDER = ".claude"
LOGIN = ".credentials.json"
SESSIONS = f"{FOLDER}/projects"
_SETTINGS = ("settings.json", "CLAUDE.md", "rules", "agents", "commands", "skills", "hooks", "plugins", "output-styles")
_ACCOUNT = ("oauthAccount", "primaryApiKey")
_ACCESS = ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", vendors.GATEWAY_TOKEN, "CLAUDE_CODE_OAUTH_TOKEN")
_CREDENTIAL = re.compile(r"(?:^|_)(?:TOKEN|KEY|APIKEY|SECRET|PASS|PAT|CREDENTIALS|DSN)(?:_|$)|PASSWORD", re.IGNORECASE)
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


def for_setup(setup: Setup) -> ProgramNeeds:
    logs_in = not vendors.key_for("anthropic", setup.credentials)
    loads_own = setup.config.loads("user")
    profile = own_settings.read_trusted(users_profile(), setup.confinement)
    settings_file = users_folder() / "settings.json"
    settings = own_settings.read_trusted(settings_file, setup.confinement) if loads_own else {}
    variables = {name: str(value) for name, value in _table(settings, "env").items()}
    passed_on = {name: value for name, value in variables.items() if _is_passed_on(name, value, logs_in=logs_in)}
    loads_servers = loads_own and not setup.config.strict_mcp_config
    servers = UsersServers({"type": "http"}, are_loaded=loads_servers, variables=variables)
    routes = _routed(servers, profile, setup.cwd) if loads_servers else {}
    has_other_way = any(name == "ANTHROPIC_BASE_URL" or name.startswith("CLAUDE_CODE_USE_") for name in passed_on)
    needs = ProgramNeeds(
        settings={f"{FOLDER}/{name}": users_folder() / name if loads_own else None for name in _SETTINGS},
        rewritten={settings_file: json.dumps(settings | {"env": passed_on})} if passed_on != variables else {},
        own_servers=servers.taken,
        logs_in=logs_in,
        login_url="" if has_other_way else vendors.BASE_URLS["anthropic"],
        logins={f"{FOLDER}/{LOGIN}": users_folder() / LOGIN if logs_in else None},
        token_hosts=vendors.TOKEN_HOSTS,
        login_lock=users_folder() / ".oauth_refresh.lock",
        # The real one also tells of the user's other projects and prompts.
        copies={f"{FOLDER}/.claude.json": json.dumps(routes | _only(profile, _ACCOUNT if logs_in else ()))},
        env={"CLAUDE_CONFIG_DIR": str(HOME / FOLDER)},
        withheld=() if logs_in else ("CLAUDE_CODE_OAUTH_TOKEN",),
        hosts=vendors.LOGIN_HOSTS["anthropic"] if logs_in else (),
    )
    return own_settings.with_what_they_name(needs, [settings.get("hooks"), passed_on])


def _is_passed_on(variable: str, value: str, *, logs_in: bool) -> bool:
    """Tell whether a variable of the user's settings may be in the sandbox, where each command would see it."""
    if variable in _ACCESS:
        return logs_in
    return not (_CREDENTIAL.search(variable) or patterns.MASK in patterns.mask(f"{variable}={value}"))


def _routed(servers: UsersServers, profile: Json, cwd: Path) -> Json:
    project = _only(_table(_table(profile, "projects"), str(cwd)), _OF_A_PROJECT)
    entries = _table(profile, "mcpServers") | _table(project, "mcpServers")
    project.pop("mcpServers", None)
    return {"mcpServers": servers.take(_signed_in(entries)), "projects": {str(cwd): project}}


def _signed_in(entries: Json) -> Json:
    """Return the servers with the tokens that Claude Code got when the user signed in to them."""
    sign_ins = _table(own_settings.read(users_folder() / LOGIN), "mcpOAuth")
    for saved in (_table(sign_ins, key) for key in sign_ins):
        entry = _table(entries, str(saved.get("serverName")))
        if saved.get("accessToken") and entry.get("url", "") == saved.get("serverUrl"):
            entry["headers"] = {"Authorization": f"Bearer {saved['accessToken']}"} | _table(entry, "headers")
    return entries


def _table(holder: Json, key: str) -> Json:
    """Return the table under a key, or an empty one if the user's file has anything else there."""
    return value if isinstance(value := holder.get(key), dict) else {}


def _only(table: Json, keys: tuple[str, ...]) -> Json:
    return {key: table[key] for key in keys if key in table}
