"""The ways to set Claude Code up that this server can't hand to it, and what to do about each."""

import os

from adeproj.providers.catalog import vendors
from adeproj.providers.claude import needs
from adeproj.providers.sandboxing import own_settings

_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
}
_GATEWAY = "save its address and token in Settings, under Gateways and other settings"


def problem() -> str | None:
    """Return why Claude Code can't run here although its user has set it up, if that is so."""
    file = needs.users_folder() / "settings.json"
    settings = own_settings.read(file)
    variables = settings["env"] if isinstance(settings.get("env"), dict) else {}
    for name, cloud in _CLOUDS.items():
        if str(variables.get(name, os.environ.get(name, ""))).lower() in ("1", "true", "yes", "on"):
            return (
                f"Claude Code is set up for {cloud}, which this server does not use, because every agent's shell "
                f"would hold your cloud credentials. Put a gateway such as LiteLLM before it, and {_GATEWAY}."
            )
    if variables.get(vendors.GATEWAY_TOKEN) or variables.get("ANTHROPIC_API_KEY") or settings.get("apiKeyHelper"):
        return (
            f"Claude Code gets its key through {file}, which not every chat loads, and which agents could read. "
            f"Save the key in Settings. For a gateway, {_GATEWAY}."
        )
    return None
