"""Anyone may have personal chats, a viewer too, so what the server's own account has set up is kept from them."""

from adeproj.accounts.models import User
from adeproj.chat.context import host_settings
from adeproj.core.errors import Forbidden
from adeproj.providers.host_config import HostConfig


def check(config: HostConfig, owner: User) -> None:
    host_settings.check_servers(config, owner)
    if not owner.is_admin and (config.loads("user") or not config.strict_mcp_config):
        raise Forbidden(
            "Only an admin of this server may load its account's own agent settings or MCP servers in a personal chat. "
            "Leave out settingSources and strictMcpConfig."
        )
