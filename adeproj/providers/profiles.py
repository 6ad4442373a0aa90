"""What each runtime is, and what it can be held to. Reports, refusals and the docs' table all come from here."""

import shlex
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from adeproj.core.errors import InvalidArgument
from adeproj.providers.repository_docs import OwnLoader


@dataclass(frozen=True)
class Support:
    level: Literal["enforced", "applied", "best-effort", "ignored", "unsupported"]
    mechanism: str
    residual: str | None = None
    """What may still get through."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    name: str
    display_name: str
    module: str
    vendors: tuple[str, ...]
    """The first is assumed for a model that names none."""
    any_vendor: bool = False
    install_command: str | None = None
    login_command: str | None = None
    key_label: str | None = None
    """What can stand in for a login."""
    docs_url: str
    tested: str
    """How far the project's tests take the real program."""
    asks_about_commands: bool = True
    """About each one, unless the user's own settings say otherwise."""
    takes_steers: bool = True
    compacts: bool = True
    warns_before_compaction: bool = True
    own_loader: OwnLoader = field(default_factory=OwnLoader)
    images: Support
    strict_mcp: Support
    instructions: Support
    setting_sources: Support
    policy: Support
    sandbox: Support
    """On a machine where one can run."""

    @property
    def takes_mcp_servers(self) -> bool:
        return self.strict_mcp.level != "unsupported"

    @property
    def asks_before_acting(self) -> bool:
        return self.policy.level != "unsupported"

    def problem(self, *, installed: bool, authenticated: bool, program: Path | None = None) -> str | None:
        if not installed:
            return f"{self.display_name} is not installed on the server. Install it with `{self.install_command}`."
        if authenticated:
            return None
        if not self.login_command:
            return "No key or local server is set. Save one in Settings."
        key = f", or save {self.key_label} in Settings" if self.key_label else ""
        name, *arguments = self.login_command.split()
        is_bundled = program and not shutil.which(name)
        login = shlex.join([str(program) if is_bundled else name, *arguments])
        return f"{self.display_name} is not logged in on the server. Run `{login}` there{key}."


_CONFORMS = "The conformance suite"
_SHELL_GOES_AROUND = "A shell that is allowed can do what a denied tool would."
_AS_SYSTEM_PROMPT = Support("applied", "Sent as the system prompt.")
_IMAGES_SENT = Support("applied", "Sent with their messages. A refusal is recognised by the vendor's words.")
_CONFINED = "It runs under bubblewrap, with no network but the server's proxy"
_LOGIN = "a copy of its login is in the sandbox, where its shell can read it"
_IN_REACH = "Its shell can reach the model, and read the user's settings that it loads, but for their MCP servers."
_SANDBOXED = Support(
    "enforced", f"{_CONFINED}, which adds the API key.", f"{_IN_REACH} When the server has no key for it, {_LOGIN}."
)

_ACP_AGENT = Profile(
    name="",
    display_name="",
    module="adeproj.providers.acp.runtime",
    vendors=(),
    any_vendor=True,
    docs_url="",
    tested="Untested",
    asks_about_commands=False,
    takes_steers=False,
    warns_before_compaction=False,
    images=Support(
        "best-effort", "Sent over ACP, if the agent says that it takes them.", "It may leave them out, and not say so."
    ),
    strict_mcp=Support(
        "best-effort",
        "The servers are passed over ACP.",
        "In a sandbox, the user's own servers are left out. The repository's load too.",
    ),
    instructions=Support("best-effort", "Put before the message.", "The agent's own system prompt stays."),
    setting_sources=Support(
        "ignored",
        "The agent loads its usual files. With `none`, a turn is refused if the repository has any.",
    ),
    policy=Support(
        "best-effort", "Its ACP permission requests are judged.", "What it runs without asking is not judged."
    ),
    sandbox=Support("best-effort", f"{_CONFINED}.", f"No test probes it from inside. {_IN_REACH} Also, {_LOGIN}."),
)

PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            name="claude",
            display_name="Claude Code",
            module="adeproj.providers.claude.runtime",
            vendors=("anthropic",),
            install_command="uv pip install '.[claude]'",
            login_command="claude auth login",
            key_label="an Anthropic API key",
            docs_url="https://code.claude.com/docs",
            tested=_CONFORMS,
            own_loader=OwnLoader(with_project_settings=(".claude/skills/*",)),
            images=replace(_IMAGES_SENT, residual="Claude Code turns a large image into a JPEG of about 500 kB."),
            strict_mcp=Support("enforced", "Started with --strict-mcp-config."),
            instructions=_AS_SYSTEM_PROMPT,
            setting_sources=Support(
                "applied", "Started with --setting-sources. `user` includes `local` unless git tracks those files."
            ),
            policy=Support("enforced", "A PreToolUse hook judges every call, subagents' too.", _SHELL_GOES_AROUND),
            sandbox=_SANDBOXED,
        ),
        Profile(
            name="codex",
            display_name="Codex",
            module="adeproj.providers.codex.runtime",
            vendors=("openai",),
            install_command="npm install -g @openai/codex",
            login_command="codex login",
            key_label="an OpenAI API key",
            docs_url="https://developers.openai.com/codex",
            tested=_CONFORMS,
            own_loader=OwnLoader(with_project_settings=("AGENTS.md", ".agents/skills/*", ".codex/skills/*")),
            images=Support(
                "applied",
                "Sent with their messages, unless Codex lists the model as text-only.",
                "Codex hides the words of an HTTP 500, so a refusal with that status is not recognised.",
            ),
            strict_mcp=Support(
                "best-effort",
                "Each server that its configuration lists is switched off by name.",
                "Codex has no strict switch, so a server that it does not list stays on.",
            ),
            instructions=_AS_SYSTEM_PROMPT,
            setting_sources=Support(
                "best-effort",
                "The project's .codex/ is loaded only for `project` and `all`.",
                "The user's config.toml and AGENTS.md are always loaded.",
            ),
            policy=Support(
                "best-effort",
                "It asks about every command, patch and MCP call.",
                "It does not ask before viewing an image, writing to a running command, "
                "or a command that the user's own rules allow, or the project's when its settings are loaded.",
            ),
            sandbox=_SANDBOXED,
        ),
        Profile(
            name="api",
            display_name="Model APIs",
            module="adeproj.providers.api.runtime",
            vendors=("anthropic", "openai", "local"),
            docs_url="https://ai.pydantic.dev/models/overview/",
            tested=_CONFORMS,
            compacts=False,
            images=_IMAGES_SENT,
            strict_mcp=Support("enforced", "It connects to the given servers, and knows no others."),
            instructions=_AS_SYSTEM_PROMPT,
            setting_sources=Support(
                "applied", "It has no settings files, so only the repository's files are at stake."
            ),
            policy=Support("enforced", "The server runs every tool itself, after the judge.", _SHELL_GOES_AROUND),
            sandbox=Support(
                "enforced",
                "Each tool call and each MCP server's command runs under bubblewrap, with no network but the "
                "server's proxy. The server calls the model itself.",
            ),
        ),
        replace(
            _ACP_AGENT,
            name="opencode",
            display_name="OpenCode",
            vendors=("opencode",),
            install_command="npm install -g opencode-ai",
            login_command="opencode auth login",
            docs_url="https://opencode.ai/docs/",
            tested=_CONFORMS,
            asks_about_commands=True,
            takes_steers=True,
            compacts=False,  # that is switched off
            warns_before_compaction=True,
            own_loader=OwnLoader(
                with_project_settings=("AGENTS.md", ".agents/skills/*", ".opencode/skills/*"),
                if_handed_over=("*/AGENTS.md",),
            ),
            images=Support("applied", "Sent over ACP, unless OpenCode lists the model as text-only."),
            strict_mcp=Support(
                "best-effort",
                "The project's configuration is left out, unless `settingSources` is `project` or `all`.",
                "With no sandbox, the user's own servers still load. So do the project's, when its configuration does.",
            ),
            instructions=_AS_SYSTEM_PROMPT,
            setting_sources=Support(
                "best-effort",
                "The project's settings are loaded only for `project` and `all`, and then its MCP servers start too.",
                "The user's configuration is always loaded. "
                "With `none`, its `read` tool is refused below a subfolder's AGENTS.md.",
            ),
            policy=Support(
                "best-effort",
                "It is set to ask about every call, and its subagents are off.",
                "It does not ask about a bare `cd`, even one whose redirection writes a file. "
                "Plugins, and more specific rules in the user's configuration, can let a call through.",
            ),
            sandbox=_SANDBOXED,
        ),
        replace(
            _ACP_AGENT,
            name="cursor",
            display_name="Cursor",
            vendors=("cursor",),
            install_command="curl https://cursor.com/install -fsS | bash",
            login_command="cursor-agent login",
            docs_url="https://cursor.com/docs/cli/overview",
            own_loader=OwnLoader(always=("AGENTS.md", "CLAUDE.md", ".cursor/skills/*"), on_demand=("*/AGENTS.md",)),
        ),
        replace(
            _ACP_AGENT,
            name="droid",
            display_name="Droid",
            vendors=("droid",),
            install_command="npm install -g droid",
            login_command="droid",
            docs_url="https://docs.factory.ai/cli/getting-started/overview",
            tested="An answer, an approval, a denial and a server tool",
            own_loader=OwnLoader(
                always=("AGENTS.md", "CLAUDE.md", ".agents/skills/*", ".factory/skills/*"),
                on_demand=("*/AGENTS.md", "*/CLAUDE.md"),
            ),
            images=Support(
                "best-effort",
                "Sent over ACP to Claude, GPT and Gemini, and to custom models that its settings let see images.",
                "Droid encodes them anew. Its other models count as text-only, since it does not say which are.",
            ),
        ),
        replace(
            _ACP_AGENT,
            name="pi",
            display_name="Pi",
            vendors=("pi",),
            install_command="npm install -g @earendil-works/pi-coding-agent pi-acp",
            login_command="pi",
            docs_url="https://github.com/earendil-works/pi",
            tested="An answer, a command and a stop",
            images=Support(
                "best-effort",
                "Sent over ACP, if `pi --list-models` says that the model takes them.",
                "Pi hides the vendor's errors, so an empty answer counts as a refusal. One that it retries is missed.",
            ),
            setting_sources=Support(
                "best-effort",
                "In a project, it loads none of the repository's instruction files itself.",
                "The user's files are always loaded, and so are the project's settings if the user has Pi trust it.",
            ),
            strict_mcp=Support("unsupported", "It takes no MCP servers, so it lacks the server's own tools too."),
            policy=Support("unsupported", "It never asks, so no call is judged."),
        ),
    )
}


def profile_of(provider: str) -> Profile:
    if provider not in PROFILES:
        raise InvalidArgument(f"There is no provider {provider!r}. Choose from: {', '.join(PROFILES)}.")
    return PROFILES[provider]
