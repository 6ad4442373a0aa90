"""What an ACP agent needs in a sandbox, where its folders are the chat's own."""

import json
import os
from pathlib import Path

from adeproj.providers.acp.agents import Agent
from adeproj.providers.catalog import vendors
from adeproj.providers.mcp.users_servers import UsersServers
from adeproj.providers.protocol import Credentials, Setup
from adeproj.providers.sandboxing import own_settings
from adeproj.providers.sandboxing.needs import ProgramNeeds
from adeproj.sandbox.confinement import HOME

_MOVED_BY = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME"}


def logs_in(agent: Agent, vendor: str, credentials: Credentials) -> bool:
    """Tell whether the agent must reach this vendor by its own means, since it can use no key of the server's."""
    has_key = vendor == "local" or vendors.key_for(vendor, credentials)
    return not (has_key and vendor in agent.adaptation.server_vendors)


def for_setup(agent: Agent, setup: Setup) -> ProgramNeeds:
    vendor = setup.selection.vendor
    by_login = logs_in(agent, vendor, setup.credentials)
    settings = {name: users_file(agent, name) for name in agent.settings_files}
    logins = {name: users_file(agent, name) if by_login else None for name in agent.lent_files}
    keys = tuple(name for name in agent.variables if name.endswith("_API_KEY"))
    others = [name for name in agent.variables if name not in (*keys, agent.folder_variable)]
    named_files = tuple(Path(os.environ[name]) for name in others if os.environ.get(name))
    logged_in_at = sorted({vendor, *(name for file in logins.values() for name in own_settings.read(file))})
    hosts = (*agent.hosts, *(host for name in logged_in_at for host in vendors.LOGIN_HOSTS.get(name, ())))
    loaded = {file: own_settings.read_trusted(file, setup.confinement) for file in (*settings.values(), *named_files)}
    servers = UsersServers(agent.routed_server, are_loaded=not setup.config.strict_mcp_config)
    routes = {
        file: servers.take(table.pop(agent.servers_key)) for file, table in loaded.items() if agent.servers_key in table
    }
    needs = ProgramNeeds(
        files=named_files,
        settings=settings,
        rewritten={file: json.dumps(loaded[file] | {agent.servers_key: table}) for file, table in routes.items()},
        own_servers=servers.taken,
        logs_in=by_login,
        logins=logins,
        token_hosts=vendors.TOKEN_HOSTS,
        env={agent.folder_variable: str(HOME / agent.folder)} if agent.folder_variable else {},
        withheld=() if by_login else keys,
        hosts=hosts if by_login else (),
    )
    return own_settings.with_what_they_name(needs, list(loaded.values()))


def users_file(agent: Agent, name: str) -> Path:
    """Return where the user keeps what is usually under this name in the home."""
    for usual, variable in ({agent.folder: agent.folder_variable} | _MOVED_BY).items():
        if Path(name).is_relative_to(usual) and (moved := os.environ.get(variable)):
            return moved / Path(name).relative_to(usual)
    return Path.home() / name
