"""Droid leaves images out for a text-only model, and does not say which models those are."""

import re
from pathlib import Path

from adeproj.core.wire import Json
from adeproj.providers.acp.adaptation import Adaptation
from adeproj.providers.sandboxing import own_settings

_SEEING_FAMILIES = re.compile(r"(claude-|gemini-|gpt-\d)(?!.*spark)")


class Droid(Adaptation):
    opens_clean_sessions = False
    may_drop_first_servers = True

    async def passes_images_to(self, model: str) -> bool:
        if not model.startswith("custom:"):
            return bool(_SEEING_FAMILIES.match(model))
        declared = own_settings.read(Path.home() / ".factory/settings.json").get("customModels") or []
        meant = [entry for entry in declared if isinstance(entry, dict) and _is_named(entry, model)]
        return bool(meant) and all(map(_sees_images, meant))


def _is_named(entry: Json, model: str) -> bool:
    name = re.sub(r"\s+", "-", str(entry.get("displayName") or entry.get("model")).strip())
    return entry.get("id") == model or model.rpartition("-")[0] == f"custom:{name}"


def _sees_images(entry: Json) -> bool:
    return not entry.get("noImageSupport", entry.get("provider") not in ("anthropic", "openai", "bedrock-converse"))
