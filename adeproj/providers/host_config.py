"""What a caller may tell a runtime to load. Whatever does not fit these shapes is refused, never skipped."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from adeproj.core.wire import Args
from adeproj.providers.catalog.vendors import is_web_address

SettingSources = Literal["none", "project", "user", "all"]


def _web_address(value: str) -> str:
    if not is_web_address(value):
        raise ValueError("must be an http or https address")
    return value


def _free_name(name: str) -> str:
    if "__" in f"{name}_" or name.lower().replace("_", "-").partition("-")[0] == "ade":
        raise ValueError("a server's name must not hold `__` or end in `_`, and `ade` names are the server's own")
    return name


def _typed(server: Any) -> Any:
    """As in MCP's usual files, the type may be left out."""
    return {"type": "stdio" if "command" in server else "http", **server} if isinstance(server, dict) else server


_Token = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,128}$")]
_HeaderValue = Annotated[str, StringConstraints(pattern=r"^[ -~]*$")]
ServerName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$"), AfterValidator(_free_name)]


class StdioServer(Args):
    type: Literal["stdio"]
    command: str = Field(min_length=1)
    args: list[str] = Field(default_factory=list)
    env: dict[_Token, str] = Field(default_factory=dict)


class HttpServer(Args):
    type: Literal["http"]
    url: Annotated[str, AfterValidator(_web_address)]
    headers: dict[_Token, _HeaderValue] = Field(default_factory=dict)


McpServer = Annotated[Annotated[StdioServer | HttpServer, Field(discriminator="type")], BeforeValidator(_typed)]


class HostConfig(Args):
    mcp_servers: dict[ServerName, McpServer] = Field(default_factory=dict, max_length=32)
    strict_mcp_config: bool = Field(True, strict=True)
    """Load no MCP server but these."""
    setting_sources: SettingSources = "none"
    """Which of the runtime's own files it loads."""

    def loads(self, source: Literal["project", "user"]) -> bool:
        return self.setting_sources in (source, "all")
