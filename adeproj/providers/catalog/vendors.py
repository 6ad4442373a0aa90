"""The settings through which vendors are reached. Each can be saved, or set as an environment variable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from adeproj.core.errors import InvalidArgument

SettingKind = Literal["key", "url", "number"]
SMALLEST_WINDOW = 2048
BASE_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
# What a program that is logged in needs, for its model and to refresh its token.
LOGIN_HOSTS = {
    "anthropic": ("api.anthropic.com", "console.anthropic.com", "platform.claude.com", "claude.ai"),
    "openai": ("api.openai.com", "auth.openai.com", "chatgpt.com"),
    "openai-codex": ("auth.openai.com", "chatgpt.com"),
    "google": ("generativelanguage.googleapis.com",),
    "github-copilot": ("*.githubcopilot.com",),
    "openrouter": ("openrouter.ai",),
    "deepseek": ("api.deepseek.com",),
    "groq": ("api.groq.com",),
    "mistral": ("api.mistral.ai",),
    "xai": ("api.x.ai",),
}
TOKEN_HOSTS = ("console.anthropic.com", "platform.claude.com", "auth.openai.com", "api.workos.com")
"""Those at which a login's tokens are renewed."""
GATEWAY_TOKEN = "ANTHROPIC_AUTH_TOKEN"


@dataclass(frozen=True)
class Key:
    name: str
    """That of its setting."""
    value: str = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        if self.name == "ANTHROPIC_API_KEY":
            return {"x-api-key": self.value}
        return {"authorization": f"Bearer {self.value}"}


def key_for(vendor: str, credentials: Mapping[str, str]) -> Key | None:
    """Return the server's key for a vendor. A gateway's token wins over Anthropic's own key, as in Claude Code."""
    names = [*([GATEWAY_TOKEN] if vendor == "anthropic" else []), f"{prefix_of(vendor)}_API_KEY"]
    return next((Key(name, credentials[name]) for name in names if name in credentials), None)


@dataclass(frozen=True)
class Setting:
    name: str
    vendor: str
    label: str
    kind: SettingKind

    def check(self, value: str) -> None:
        if not (value.isascii() and value.isprintable()) or " " in value:
            raise InvalidArgument(f"{self.label} must not contain spaces or special characters.")
        if self.kind == "url" and not is_web_address(value):
            raise InvalidArgument(f"{self.label} must be an address such as http://127.0.0.1:11434/v1.")
        if self.kind == "number" and not (value.isdigit() and int(value) >= SMALLEST_WINDOW):
            raise InvalidArgument(f"{self.label} must be a whole number of tokens, at least {SMALLEST_WINDOW}.")


def prefix_of(vendor: str) -> str:
    """Of its settings' names."""
    return "ADE_LOCAL" if vendor == "local" else vendor.upper()


def is_web_address(value: str) -> bool:
    try:
        url = urlsplit(value)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


SETTINGS = {
    setting.name: setting
    for setting in (
        Setting("ANTHROPIC_API_KEY", "anthropic", "Anthropic API key", "key"),
        Setting("ANTHROPIC_BASE_URL", "anthropic", "Anthropic gateway address", "url"),
        Setting(GATEWAY_TOKEN, "anthropic", "Anthropic gateway token", "key"),
        Setting("OPENAI_API_KEY", "openai", "OpenAI API key", "key"),
        Setting("OPENAI_BASE_URL", "openai", "OpenAI gateway address", "url"),
        Setting("ADE_LOCAL_BASE_URL", "local", "Local server address", "url"),
        Setting("ADE_LOCAL_API_KEY", "local", "Local server key", "key"),
        Setting("ADE_LOCAL_CONTEXT_WINDOW", "local", "Local context window", "number"),
    )
}
