"""A setup and a history, in Codex's terms."""

import json
from collections.abc import Iterator

from adeproj.core.wire import Json
from adeproj.providers.calls import acceptable_tool_name
from adeproj.providers.catalog.vendors import BASE_URLS
from adeproj.providers.host_config import HttpServer, StdioServer
from adeproj.providers.protocol import Setup
from adeproj.providers.sandboxing.own_sandbox import OwnSandbox
from adeproj.providers.transcript import Message, Part, UserMessage, parts_of

KEY_VARIABLE = "ADE_CODEX_API_KEY"
_PROFILE = "adeproj"
# Each would act unseen by the judge, outlast its turn, or keep a memory of its own.
_FEATURES_OFF = (
    *("plugins", "apps", "multi_agent", "goals", "memories", "tool_suggest", "unified_exec_tty"),
    *("browser_use", "computer_use", "image_generation", "unbounded_connection_retries"),
)
_SETTINGS = (
    *("analytics.enabled=false", "check_for_update_on_startup=false", 'web_search="disabled"'),
    "agents.enabled=false",  # some models bring subagents along, whatever the features say
    "features.enable_request_compression=false",  # the proxy could not mask secrets in such a request
    *(f"features.{feature}=false" for feature in _FEATURES_OFF),
)


def arguments(setup: Setup, confined: OwnSandbox | None) -> list[str]:
    settings = (*_SETTINGS, _trust(setup), *(_permissions(confined) if confined else ()))
    return ["app-server", *(part for setting in settings for part in ("-c", setting))]


def thread_params(setup: Setup, configured_servers: Json, confined: OwnSandbox | None) -> Json:
    """The thread lives only in its process. The transcript is ours, and a new thread is given all of it."""
    config: Json = {"shell_environment_policy.exclude": [KEY_VARIABLE], **_model_provider(setup)}
    for name in configured_servers.keys() - setup.config.mcp_servers.keys():
        setting = {"enabled": False} if setup.config.strict_mcp_config else {"default_tools_approval_mode": "prompt"}
        config.setdefault("mcp_servers", {})[name] = setting
    for name, server in setup.config.mcp_servers.items():
        config.setdefault("mcp_servers", {})[name] = _mcp_server(server)
    if not setup.config.loads("project"):
        config["project_doc_max_bytes"] = 0
    if setup.bare:
        config["features.shell_tool"] = False
    return {
        "model": setup.selection.name,
        "cwd": str(setup.cwd),
        "ephemeral": True,
        "baseInstructions": setup.system_prompt,
        # The one pair under which it asks about every command and patch.
        "approvalPolicy": "untrusted",
        **({"permissions": _PROFILE} if confined else {"sandbox": "danger-full-access"}),
        "approvalsReviewer": "user",
        "serviceTier": "priority" if setup.selection.fast_mode else None,
        "dynamicTools": dynamic_tools(setup),
        "config": config,
    }


def dynamic_tools(setup: Setup) -> list[Json]:
    """The one refresher. A thread's tools can't be changed, so a new list always comes with a new thread."""
    tools = [
        {"type": "function", "name": tool.name, "description": tool.description, "inputSchema": tool.parameters}
        for tool in setup.tools
    ]
    namespace = {"type": "namespace", "name": setup.toolset.replace("-", "_"), "description": "The server's own tools."}
    return [namespace | {"tools": tools}] if tools else []


def history_items(history: list[Message]) -> Iterator[Json]:
    for message in history:
        if isinstance(message, UserMessage):
            if message.text.strip() or message.images:
                content = [_history_content(part) for part in parts_of(message.text, message.images)]
                yield {"type": "message", "role": "user", "content": content}
            continue
        if message.text.strip():
            yield {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": message.text}]}
        for use in message.tool_uses:
            name = acceptable_tool_name(use.tool)
            yield {"type": "function_call", "call_id": use.id, "name": name, "arguments": json.dumps(use.args)}
            yield {"type": "function_call_output", "call_id": use.id, "output": use.result}


def input_item(part: Part) -> Json:
    return {"type": "text", "text": part} if isinstance(part, str) else {"type": "image", "url": part.data_url}


def _history_content(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    return {"type": "input_image", "image_url": part.data_url}


def _trust(setup: Setup) -> str:
    """Given no level, Codex trusts the project, loads its `.codex/`, and saves that trust in the user's config."""
    level = "trusted" if setup.config.loads("project") else "untrusted"
    # It looks up each folder from the repository's root down.
    folders = {str(folder) for cwd in (setup.cwd, setup.cwd.resolve()) for folder in (cwd, *cwd.parents)}
    entries = (f'{json.dumps(folder, ensure_ascii=False)}={{trust_level="{level}"}}' for folder in sorted(folders))
    return f"projects={{{','.join(entries)}}}"


def _permissions(confined: OwnSandbox) -> list[str]:
    """Return the settings for Codex's own sandbox. It has no network, which would include the server's own port."""
    access = {
        ":root": "read",
        **dict.fromkeys(confined.closed, "deny"),
        **dict.fromkeys(confined.read_only, "read"),
        **dict.fromkeys(confined.writable, "write"),
    }
    entries = ",".join(f'{json.dumps(path, ensure_ascii=False)}="{mode}"' for path, mode in access.items())
    return [f'default_permissions="{_PROFILE}"', f"permissions.{_PROFILE}.filesystem={{{entries}}}"]


def _model_provider(setup: Setup) -> Json:
    """With no key of ours, the user's own login is used."""
    base_url = setup.credentials.get("OPENAI_BASE_URL")
    if "OPENAI_API_KEY" not in setup.credentials:
        return {"openai_base_url": base_url} if base_url else {}
    provider = {
        "name": "adeproj",
        "base_url": base_url or BASE_URLS["openai"],
        "env_key": KEY_VARIABLE,
        "wire_api": "responses",
    }
    return {"model_provider": "adeproj", "model_providers.adeproj": provider}


def _mcp_server(server: StdioServer | HttpServer) -> Json:
    common: Json = {"required": True, "enabled": True, "default_tools_approval_mode": "prompt"}
    common["omit_tools_from"] = ["deferred"]  # or the model would see its tools only after searching for them
    if isinstance(server, HttpServer):
        return common | {"url": server.url, "http_headers": server.headers}
    return common | {"command": server.command, "args": server.args, "env": server.env}
