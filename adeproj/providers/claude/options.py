"""How the Claude Code program is started."""

import json
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import claude_agent_sdk as sdk

from adeproj.providers.catalog import hosted_models, vendors
from adeproj.providers.claude import setting_sources
from adeproj.providers.claude.needs import bundled_program
from adeproj.providers.protocol import Setup
from adeproj.providers.sandboxing import own_sandbox
from adeproj.sandbox.launcher import Launcher

# These need Claude Code's own terminal, or would move the chat out of its folder or its turn.
WITHHELD_TOOLS = (
    *("AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree"),
    *("ScheduleWakeup", "Monitor", "Workflow", "ListAgents", "SendMessage", "ReportFindings"),
)
_ENV = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # a second memory would not follow the thread to another runtime
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # they would speak after their turn had ended
    "CLAUDE_CODE_DISABLE_CRON": "1",
    "ENABLE_TOOL_SEARCH": "false",  # or the schemas of our tools are deferred
}
# The user's own login and limits, and what the SDK tells the program.
_INHERITED = (
    *("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
    *("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SDK_*", "CLAUDE_AGENT_SDK_*"),
)
# It runs this before each command.
_HIDE_KEYS = "unset ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN"


@asynccontextmanager
async def for_setup(
    setup: Setup, launcher: Launcher, *, own_tools: sdk.McpSdkServerConfig
) -> AsyncIterator[sdk.ClaudeAgentOptions]:
    """Start it within the block. Its prompt and its MCP servers go in private files, since anyone can read `ps`."""
    chosen = await _options(setup, launcher, own_tools, await setting_sources.for_setup(setup, launcher))
    declared = {name: server.dump() for name, server in setup.config.mcp_servers.items()}
    texts = {"mcp-config": json.dumps({"mcpServers": declared}), "system-prompt-file": setup.system_prompt}
    with tempfile.TemporaryDirectory(dir=launcher.shared_folder, prefix="claude-") as folder:
        files = {flag: Path(folder, flag) for flag in texts}
        for flag, file in files.items():
            file.write_text(texts[flag], encoding="utf-8")
        yield replace(chosen, extra_args=chosen.extra_args | {flag: str(file) for flag, file in files.items()})


async def _options(
    setup: Setup, launcher: Launcher, own_tools: sdk.McpSdkServerConfig, sources: list[sdk.SettingSource]
) -> sdk.ClaudeAgentOptions:
    selection, config = setup.selection, setup.config
    access = {name: value for name, value in setup.credentials.items() if name == "ANTHROPIC_BASE_URL"}
    if key := vendors.key_for("anthropic", setup.credentials):
        access[key.name] = key.value
    shell = {"CLAUDE_ENV_FILE": str(launcher.script("claude-shell", _HIDE_KEYS))}
    program = bundled_program()
    assert program, "its library is imported here"
    launch = await launcher.prepare(program, env=_ENV | access | shell, inherit=_INHERITED)
    fast = selection.fast_mode and hosted_models.describe(selection.vendor, selection.name).supports_fast_mode
    return sdk.ClaudeAgentOptions(
        cli_path=launch.executable,
        env=launch.env,
        cwd=setup.cwd,
        model=selection.name,
        effort="low" if selection.reasoning_effort == "minimal" else selection.reasoning_effort,
        settings=json.dumps({"fastMode": fast, "claudeMdExcludes": setting_sources.excluded_files(setup)}),
        # The file replaces the preset. With a snapshot, a resumed session would keep the prompt that it began with.
        system_prompt={"type": "preset", "preset": "claude_code", "snapshot": False},
        sandbox=_sandbox(confined) if (confined := own_sandbox.for_setup(setup, launcher)) else None,
        tools=[] if setup.bare else None,
        disallowed_tools=list(WITHHELD_TOOLS),
        mcp_servers={setup.toolset: own_tools},
        strict_mcp_config=config.strict_mcp_config,
        setting_sources=sources,
        permission_mode="default",
        include_partial_messages=True,
        verbatim_prompts=True,  # or `@path` in a message would inline that file, and `/name` would run a command
        # The replay tells when a steer is read.
        extra_args={"no-session-persistence": None} if setup.bare else {"replay-user-messages": None},
        max_buffer_size=64 * 1024 * 1024,
        stderr=lambda line: None,  # it can quote the conversation, which must not reach our log
    )


def _sandbox(confined: own_sandbox.OwnSandbox) -> sdk.SandboxSettings:
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "autoAllowBashIfSandboxed": False,
        "filesystem": {
            "denyRead": confined.closed,
            "allowRead": [confined.workspace] if confined.is_enclave else [],
            "allowWrite": confined.writable,
            "denyWrite": confined.read_only,
        },
        "network": {"allowedDomains": confined.hosts, "strictAllowlist": True, "allowLocalBinding": False},
    }
