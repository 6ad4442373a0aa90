"""What an agent program needs of the server when it runs in a sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.sandbox.confinement import Needs


@dataclass(frozen=True, kw_only=True)
class ProgramNeeds(Needs):
    logs_in: bool = False
    """The server has no key for its model, so it uses a login or a key of its own."""
    login_url: str = ""
    """The model's address under that login, if the program can be led there through the proxy."""
    own_servers: Mapping[str, HttpServer | StdioServer] = field(default_factory=dict, repr=False)
    """The MCP servers that were taken out of the user's settings, and which the server must provide."""
