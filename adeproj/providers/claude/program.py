"""The Claude Code program: where it is, whether it is logged in, and how it is started."""

import json
import os
from pathlib import Path

import claude_agent_sdk
from claude_agent_sdk import ClaudeAgentOptions

from adeproj.providers import hosted_models
from adeproj.providers.protocol import Credentials, Selection
from adeproj.sandbox.launcher import Launcher

PROGRAM = Path(claude_agent_sdk.__file__).parent / "_bundled" / "claude"
NO_LOGIN = "Claude Code is not logged in on the server. Run `claude` there and log in, or save an Anthropic API key."

_ENV = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # a second memory would not follow the thread to another runtime
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # they would speak after their turn had ended
    "CLAUDE_CODE_DISABLE_CRON": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    "ENABLE_TOOL_SEARCH": "false",  # or the schemas of our tools are deferred
}
# The user's own login and limits, and what the SDK tells the program.
_INHERITED = (
    *("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
    *("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SDK_*", "CLAUDE_AGENT_SDK_*"),
)


def login_problem(credentials: Credentials) -> str | None:
    if "ANTHROPIC_API_KEY" in credentials or os.environ.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return None
    folder = os.environ.get("CLAUDE_CONFIG_DIR")
    if Path(folder or Path.home() / ".claude", ".credentials.json").exists():
        return None
    # macOS keeps the login in its keychain, and only the account in this file.
    profile = Path(folder or Path.home(), ".claude.json")
    return None if profile.exists() and b'"oauthAccount"' in profile.read_bytes() else NO_LOGIN


def base_options(selection: Selection, credentials: Credentials, launcher: Launcher) -> ClaudeAgentOptions:
    access = {name: value for name, value in credentials.items() if name.startswith("ANTHROPIC_")}
    launch = launcher.prepare(PROGRAM, env=_ENV | access, inherit=_INHERITED)
    info = hosted_models.describe(selection.vendor, selection.name)
    effort = selection.reasoning_effort
    return ClaudeAgentOptions(
        cli_path=launch.executable,
        env=launch.env,
        model=selection.name,
        effort="low" if effort == "minimal" else effort,
        settings=json.dumps({"fastMode": selection.fast_mode and info.supports_fast_mode}),
        verbatim_prompts=True,  # or `@path` in a message would inline that file, and `/name` would run a command
        max_buffer_size=64 * 1024 * 1024,
        stderr=lambda line: None,  # it can quote the conversation, which must not reach our log
    )
