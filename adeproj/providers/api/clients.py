"""A pydantic-ai model for a selection, and its failures in our terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from pydantic_ai import exceptions
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from adeproj.core.text import shorten
from adeproj.providers import hosted_models
from adeproj.providers.errors import ContextOverflow, ModelNotReady, ProviderError
from adeproj.providers.protocol import Credentials, Selection

SETTING_PREFIXES = {"anthropic": "ANTHROPIC", "openai": "OPENAI", "local": "ADE_LOCAL"}


def model_for(selection: Selection, credentials: Credentials) -> Model:
    prefix = SETTING_PREFIXES[selection.vendor]
    # Given no key, the OpenAI client would send OPENAI_API_KEY to the local server.
    key = credentials.get(f"{prefix}_API_KEY", "none")
    return _model(selection.vendor, selection.name, credentials.get(f"{prefix}_BASE_URL"), key)


@lru_cache(maxsize=32)
def _model(vendor: str, name: str, base_url: str | None, key: str) -> Model:
    if vendor == "anthropic":
        return AnthropicModel(name, provider=AnthropicProvider(base_url=base_url, api_key=key))
    provider = OpenAIProvider(base_url=base_url, api_key=key)
    if vendor == "openai":
        return OpenAIResponsesModel(name, provider=provider)
    plain = OpenAIModelProfile(openai_supports_strict_tool_definition=False)
    return OpenAIChatModel(name, provider=provider, profile=plain)


def settings_for(selection: Selection) -> ModelSettings:
    """Effort and Fast are sent only to models that have them."""
    if selection.vendor == "local":
        return {}
    info = hosted_models.describe(selection.vendor, selection.name)
    fast = selection.fast_mode and info.supports_fast_mode
    settings: ModelSettings
    if selection.vendor == "anthropic":
        anthropic = settings = AnthropicModelSettings(cache=True)
        if fast:
            anthropic["anthropic_speed"] = "fast"
    else:
        settings = OpenAIResponsesModelSettings(openai_store=False)
        if fast:
            settings["service_tier"] = "priority"
    if selection.reasoning_effort and info.reasoning_efforts:
        settings["thinking"] = selection.reasoning_effort
    return settings


@contextmanager
def translated_errors(selection: Selection) -> Iterator[None]:
    try:
        yield
    except exceptions.ModelAuthenticationError as error:
        raise ModelNotReady(f"The key for {selection.model} was refused. Save a valid one in Settings.") from error
    except exceptions.ModelConnectionError as error:
        raise ProviderError(f"The server of {selection.model} could not be reached, or stopped answering.") from error
    except exceptions.AgentRunError as error:
        detail = _detail(error)
        # pydantic-ai does not know llama.cpp's wording.
        if isinstance(error, exceptions.ModelContextWindowExceededError) or "available context size" in detail:
            raise ContextOverflow(detail) from error
        raise ProviderError(f"{selection.model} could not answer: {detail}") from error


def _detail(error: exceptions.AgentRunError) -> str:
    if not isinstance(error, exceptions.ModelHTTPError):
        return shorten(error.message, 500)
    body = error.body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return f"{shorten(str(body or ''), 500)} (HTTP {error.status_code})".strip()
