from dataclasses import dataclass, field

from adeproj.core.wire import Json
from adeproj.providers.acp import pi
from adeproj.providers.acp.adaptation import Adaptation
from adeproj.providers.acp.droid import Droid
from adeproj.providers.acp.opencode import OpenCode


@dataclass(frozen=True)
class Agent:
    command: tuple[str, ...]
    login_files: tuple[str, ...]
    """Under the home folder. One that holds more than `{}` is taken for a login."""
    variables: tuple[str, ...] = ()
    """Passed on from the server's environment. A key among them is taken for a login."""
    adaptation: type[Adaptation] = Adaptation
    quiet: dict[str, str] = field(default_factory=dict)
    """Variables that switch off its telemetry and its updates."""
    folder: str = ""
    """Under the home folder. It holds the `settings`, beside much that a sandbox must not see."""
    settings: tuple[str, ...] = ()
    folder_variable: str = ""
    """Names another place for that folder."""
    beside_login: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    """Its maker's."""
    servers_key: str = "mcpServers"
    """Under which its settings list MCP servers."""
    routed_server: Json = field(default_factory=lambda: {"type": "http"})
    """What an entry for an HTTP server holds beside its `url`."""

    @property
    def settings_files(self) -> list[str]:
        return [f"{self.folder}/{name}" for name in self.settings]

    @property
    def lent_files(self) -> list[str]:
        return [name for name in (*self.login_files, *self.beside_login) if name not in self.settings_files]


AGENTS = {
    "opencode": Agent(
        ("opencode", "acp"),
        (".local/share/opencode/auth.json",),
        ("OPENCODE_API_KEY", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"),
        OpenCode,
        folder=".config/opencode",
        settings=(
            *("opencode.json", "opencode.jsonc", "config.json", "AGENTS.md", "agent", "agents", "command", "commands"),
            *("plugin", "plugins", "tool", "tools", "skill", "skills", "node_modules"),
        ),
        hosts=("opencode.ai", "*.opencode.ai"),
        servers_key="mcp",
        routed_server={"type": "remote", "oauth": False},
    ),
    "cursor": Agent(
        ("cursor-agent", "acp"),
        (".config/cursor/auth.json", ".cursor/cli-config.json"),
        ("CURSOR_API_KEY",),
        folder=".cursor",
        settings=("mcp.json", "rules", "commands", "skills"),
        hosts=("*.cursor.sh", "cursor.com", "*.cursor.com"),
    ),
    "droid": Agent(
        ("droid", "exec", "--output-format", "acp"),
        (".factory/auth.v2.file", ".factory/auth.encrypted", ".factory/auth.json"),
        ("FACTORY_API_KEY",),
        Droid,
        quiet={"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false", "FACTORY_OTEL_ENABLED": "false"},
        folder=".factory",
        settings=("settings.json", "config.json", "mcp.json", "AGENTS.md", "droids", "commands", "skills", "hooks"),
        beside_login=(".factory/auth.v2.key",),
        hosts=("*.factory.ai", "api.workos.com"),
    ),
    "pi": Agent(
        ("pi-acp",),
        (".pi/agent/auth.json", ".pi/agent/models.json"),
        (pi.FOLDER_VARIABLE,),
        pi.Pi,
        quiet=pi.QUIET,
        folder=".pi/agent",
        settings=("settings.json", "models.json", "AGENTS.md", "SYSTEM.md", "extensions", "skills", "prompts", "bin"),
        folder_variable=pi.FOLDER_VARIABLE,
    ),
}
