"""What is known of hosted models, from the data that pydantic-ai and genai-prices maintain."""

from functools import cache
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from pydantic_ai.models import known_model_names
from pydantic_ai.profiles.anthropic import anthropic_model_profile
from pydantic_ai.profiles.openai import openai_model_profile

from adeproj.providers.protocol import Effort, ModelInfo

UNKNOWN_WINDOW = 128_000
# The first model of each list is the vendor's default.
_SUGGESTED = {"anthropic": ("claude-sonnet-5-5", "claude-"), "openai": ("gpt-6.2-sol", "gpt-6")}
_PRICE_DATA = get_snapshot()  # slow to load, so it is done with the import, off the event loop


@cache
def listed(vendor: str) -> list[ModelInfo]:
    """The models to suggest. Any other name can be typed in."""
    default, family = _SUGGESTED[vendor]
    names = {name.partition(":")[2] for name in known_model_names() if name.startswith(f"{vendor}:{family}")}
    return [describe(vendor, name) for name in [default, *sorted(names - {default})]]


@cache
def describe(vendor: str, name: str) -> ModelInfo:
    profile: Any = (anthropic_model_profile(name) if vendor == "anthropic" else openai_model_profile(name)) or {}
    efforts: list[Effort] = ["low", "medium", "high"] if profile.get("supports_thinking") else []
    if profile.get("anthropic_supports_xhigh_effort"):
        efforts += ["xhigh", "max"]
    return ModelInfo(
        model=f"{vendor}/{name}",
        context_window=window_of(vendor, name),
        reasoning_efforts=efforts,
        # OpenAI's counterpart is its priority tier.
        supports_fast_mode=vendor == "openai" or bool(profile.get("anthropic_supports_fast_speed")),
    )


def window_of(vendor: str, name: str) -> int:
    try:
        _, model = _PRICE_DATA.find_provider_model(name, None, vendor, None)
    except LookupError:
        return UNKNOWN_WINDOW
    return model.context_window or UNKNOWN_WINDOW
