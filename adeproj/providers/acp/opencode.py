"""OpenCode is configured through its environment, and tells more on its own loopback port than over ACP."""

import asyncio
import json
import secrets
import shlex
import shutil
import socket
import time
from pathlib import Path

import httpx

from adeproj.core.system.files import write_atomically
from adeproj.core.wire import Json
from adeproj.providers.acp.adaptation import Adaptation
from adeproj.providers.catalog import vendors
from adeproj.providers.errors import AnswerCutOff, ProviderBusy, ProviderError, classified
from adeproj.providers.events import ContextUse, Usage
from adeproj.providers.protocol import Host, Setup
from adeproj.sandbox.launcher import Launcher

TOOL_MILLISECONDS = 7 * 24 * 60 * 60 * 1000  # a question waits for a person
_SWITCHED_OFF = ("AUTOUPDATE", "AUTOCOMPACT", "LSP_DOWNLOAD", "MODELS_FETCH", "CLAUDE_CODE")


class OpenCode(Adaptation):
    takes_system_prompt = reports_usage = sends_input_before_running = declares_images_at_start = True
    seconds_to_take_tools_in = 0  # it opens a session only once it has them
    server_vendors = ("anthropic", "openai", "local")

    def __init__(self, folder: Path, launcher: Launcher) -> None:
        super().__init__(folder, launcher)
        self._password, self._prompt_file = secrets.token_urlsafe(), folder / "instructions.md"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._door = launcher.door_to(self._port)

    def arguments(self) -> list[str]:
        return ["--hostname", "127.0.0.1", "--port", str(self._port)]

    def environment(self, setup: Setup, *, images: bool) -> dict[str, str]:
        # Subagents' permission requests don't come over ACP, and its own question tool needs its terminal.
        asks = {"*": "ask", "external_directory": "allow", "doom_loop": "allow", "task": "deny", "question": "deny"}
        permission = {"*": "deny"} if setup.bare else asks
        handed_over = setup.repository_docs.handed_over if setup.repository_docs else ()
        config = {
            "share": "disabled",
            "snapshot": False,
            "shell": str(self._shell_without_secrets()),
            "default_agent": "adeproj",
            "agent": {
                "adeproj": {"mode": "primary", "prompt": "Follow the instructions below.", "permission": permission},
                "title": {"disable": True},
            },
            "instructions": [str(self._prompt_file), *(str(setup.cwd / name) for name in handed_over)],
            "experimental": {"continue_loop_on_deny": True, "mcp_timeout": TOOL_MILLISECONDS},
            "provider": _provider(setup, images=images),
        }
        off: tuple[str, ...] = _SWITCHED_OFF if setup.config.loads("project") else (*_SWITCHED_OFF, "PROJECT_CONFIG")
        if setup.repository_docs and not setup.config.loads("project"):
            off = (*off, "EXTERNAL_SKILLS")  # or it reads the checkout's `.agents/skills` all the same
        return {
            # It replaces {env:NAME} and {file:PATH} in the text, before it reads the JSON.
            "OPENCODE_CONFIG_CONTENT": json.dumps(config)
            .replace("{env:", "{\\u0065nv:")
            .replace("{file:", "{\\u0066ile:"),
            "OPENCODE_SERVER_PASSWORD": self._password,
            "OPENCODE_DB": ":memory:",
            **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
        }

    def set_system_prompt(self, prompt: str) -> None:
        """It reads the file for each request, so a new prompt needs no restart, which would take seconds."""
        write_atomically(self._prompt_file, prompt)

    async def passes_images_to(self, model: str) -> bool:
        async with self._client() as client:
            providers = (await client.get("/config/providers")).raise_for_status().json()["providers"]
        return any(
            listed["capabilities"]["input"]["image"]
            for provider in providers
            for name, listed in provider["models"].items()
            if f"{provider['id']}/{name}" == model
        )

    async def mcp_servers_down(self) -> list[str]:
        async with self._client() as client:
            states = (await client.get("/mcp")).raise_for_status().json()
        return [name for name, state in states.items() if state["status"] != "connected"]

    async def watch(self, session_id: str, host: Host, listening: asyncio.Event) -> ProviderError | None:
        """ACP has only the last request's tokens, and nothing of retries."""
        async with self._client() as client, client.stream("GET", "/event") as response:
            async for line in response.raise_for_status().aiter_lines():
                listening.set()
                match json.loads(line[5:]).get("properties") if line.startswith("data:") else None:
                    case {"part": {"type": "step-finish", "sessionID": owner} as step} if owner == session_id:
                        usage = _usage(step)
                        host.emit(usage)
                        host.emit(ContextUse(tokens=usage.input_tokens + usage.output_tokens))
                        if error := _failure_of(step):
                            return error
                    case {"status": {"type": "retry"} as retry, "sessionID": owner} if owner == session_id:
                        return _instead_of(retry)
                    case {"status": {"type": "idle"}, "sessionID": owner} if owner == session_id:
                        break
        return None

    def _shell_without_secrets(self) -> Path:
        """Commands get its whole environment, where its configuration holds the vendor's key."""
        shell = Path(shutil.which("bash") or "/bin/sh")
        hide = "unset OPENCODE_CONFIG_CONTENT OPENCODE_SERVER_PASSWORD OPENCODE_API_KEY"
        stand_in = self.folder / shell.name  # it goes by the name to tell which kind of shell it has
        write_atomically(stand_in, f'#!/bin/sh\n{hide}\nexec {shlex.quote(str(shell))} "$@"\n', mode=0o700)
        return stand_in

    def _client(self) -> httpx.AsyncClient:
        address, auth = f"http://127.0.0.1:{self._port}", ("opencode", self._password)
        # It speaks plain HTTP, and loading the certificates would block the loop.
        transport = httpx.AsyncHTTPTransport(uds=self._door, verify=False)
        return httpx.AsyncClient(base_url=address, auth=auth, timeout=None, trust_env=False, transport=transport)


def _provider(setup: Setup, *, images: bool) -> Json:
    """For a vendor to which the server has its own key or address. Others use OpenCode's own logins."""
    vendor, name, credentials = setup.selection.vendor, setup.selection.name, setup.credentials
    prefix = vendors.prefix_of(vendor)
    key = vendors.key_for(vendor, credentials)
    address = credentials.get(f"{prefix}_BASE_URL")
    if vendor not in OpenCode.server_vendors or not (key or vendor == "local"):
        return {}
    options: Json = {"apiKey": key.value if key else "none"}
    if key and key.name == vendors.GATEWAY_TOKEN:
        options["headers"] = key.headers
    if address:
        options["baseURL"] = f"{address.rstrip('/')}/v1" if vendor == "anthropic" else address
    # Only when there are some: told so, its `read` tool sends images too, which fails the turn of a text-only model.
    model: Json = {"modalities": {"input": ["text", "image"], "output": ["text"]}} if images else {}
    if vendor != "local":
        return {vendor: {"options": options, "models": {name: model}}}
    model["limit"] = {"context": setup.context_window, "output": min(setup.context_window // 4, 32_000)}
    return {vendor: {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {name: model}}}


def _usage(step: Json) -> Usage:
    tokens, cache = step["tokens"], step["tokens"]["cache"]
    return Usage(
        input_tokens=tokens["input"] + cache["read"] + cache["write"],
        output_tokens=tokens["output"] + tokens["reasoning"],
        cache_read_tokens=cache["read"],
        cache_write_tokens=cache["write"],
        cost_usd=step.get("cost"),
        estimated=not (tokens["input"] or cache["read"] or cache["write"]),
    )


def _failure_of(step: Json) -> ProviderError | None:
    """Over ACP, an answer that was cut off ends like any other, or is followed by another without a word."""
    if step["reason"] == "length":
        return AnswerCutOff()
    is_broken = step["reason"] in ("unknown", "other", "error")
    return ProviderBusy("The answer of OpenCode's model broke off") if is_broken else None


def _instead_of(retry: Json) -> ProviderError:
    """The engine does the waiting, where people can see it."""
    error = classified("OpenCode's model", retry["message"], retry_after=max(retry["next"] / 1000 - time.time(), 0))
    if type(error) is ProviderError:
        return ProviderBusy(str(error).rstrip("."), max(retry["next"] / 1000 - time.time(), 0))
    return error
