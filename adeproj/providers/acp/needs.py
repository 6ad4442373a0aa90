"""What an ACP agent needs in a sandbox, where its folders are the chat's own."""

import os
from pathlib import Path

from adeproj.providers import own_settings, vendors
from adeproj.providers.acp.agents import Agent
from adeproj.providers.protocol import Setup
from adeproj.sandbox.confinement import HOME, Needs

_MOVED_BY = {".config": "XDG_CONFIG_HOME", ".local/share": "XDG_DATA_HOME"}


def for_setup(agent: Agent, setup: Setup) -> Needs:
    vendor = setup.selection.vendor
    has_key = vendor == "local" or f"{vendors.prefix_of(vendor)}_API_KEY" in setup.credentials
    logs_in = not (has_key and vendor in agent.adaptation.server_vendors)
    settings = {name: _users(agent, name) for name in (f"{agent.folder}/{each}" for each in agent.settings)}
    login_names = [name for name in (*agent.login_files, *agent.beside_login) if name not in settings]
    logins = {name: _users(agent, name) if logs_in else None for name in login_names}
    keys = tuple(name for name in agent.variables if name.endswith("_API_KEY"))
    others = [name for name in agent.variables if name not in (*keys, agent.folder_variable)]
    named_files = tuple(Path(os.environ[name]) for name in others if os.environ.get(name))
    # An agent can write to its login file, so only the names of known vendors are taken from it.
    logged_in_at = sorted({vendor, *(name for file in logins.values() for name in own_settings.read(file))})
    hosts = (*agent.hosts, *(host for name in logged_in_at for host in vendors.LOGIN_HOSTS.get(name, ())))
    needs = Needs(
        files=named_files,
        settings=settings,
        logins=logins,
        env={agent.folder_variable: str(HOME / agent.folder)} if agent.folder_variable else {},
        withheld=() if logs_in else keys,
        hosts=hosts if logs_in else (),
    )
    loaded = [own_settings.read_trusted(file, setup.confinement) for file in (*settings.values(), *named_files)]
    return own_settings.with_what_they_name(needs, loaded)


def _users(agent: Agent, name: str) -> Path:
    """Where the user keeps what is usually under this name in the home."""
    for usual, variable in ({agent.folder: agent.folder_variable} | _MOVED_BY).items():
        if Path(name).is_relative_to(usual) and (moved := os.environ.get(variable)):
            return moved / Path(name).relative_to(usual)
    return Path.home() / name
