"""A pydantic-ai model for a selection, and its failures in our terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from adeproj.core.system import slow_imports
from adeproj.core.text import shorten
from adeproj.core.wire import Json
from adeproj.providers.api import coalescing
from adeproj.providers.api.chat_completions import CompatibleChatModel
from adeproj.providers.catalog import hosted_models, vendors
from adeproj.providers.errors import AnswerRefused, ContextOverflow, ProviderBusy, classified
from adeproj.providers.protocol import Credentials, Selection

ANTHROPIC_CLIENT = "adeproj.providers.api.anthropic_client"
_REFUSAL_CODES = ("content_filter", "content_policy_violation", "invalid_prompt", "cyber_policy")


def model_for(selection: Selection, credentials: Credentials) -> Model:
    prefix = vendors.prefix_of(selection.vendor)
    # Given no key, the OpenAI client would send OPENAI_API_KEY to the local server.
    key = vendors.key_for(selection.vendor, credentials) or vendors.Key("", "none")
    return _model(selection.vendor, selection.name, credentials.get(f"{prefix}_BASE_URL"), key)


@lru_cache(maxsize=32)
def _model(vendor: str, name: str, base_url: str | None, key: vendors.Key) -> Model:
    """The clients don't retry: the engine does, where people can see it."""
    if vendor == "anthropic":
        anthropic: Model = slow_imports.now(ANTHROPIC_CLIENT).model(name, base_url, key)
        return anthropic
    provider = OpenAIProvider(base_url=base_url, api_key=key.value, http_client=coalescing.client())
    provider.client.max_retries = 0
    if vendor == "openai":
        _send_as_they_are(provider.client.responses, "input", "tools")
        return OpenAIResponsesModel(name, provider=provider)
    _send_as_they_are(provider.client.chat.completions, "messages", "tools")
    plain = OpenAIModelProfile(openai_supports_strict_tool_definition=False)
    return CompatibleChatModel(name, provider=provider, profile=plain)


def _send_as_they_are(resource: Any, *lists: str) -> None:
    """OpenAI's client spends 10 ms on walking a long thread against its types. It leaves `extra_body` alone."""
    create = resource.create

    def quickly(*, extra_body: Json | None = None, **arguments: Any) -> Any:
        long = {name: arguments[name] for name in lists if arguments.get(name)}
        return create(**arguments | {name: [] for name in long}, extra_body=long | (extra_body or {}))

    resource.create = quickly


def runs_fast(selection: Selection) -> bool:
    if selection.vendor == "local" or not selection.fast_mode:
        return False
    return hosted_models.describe(selection.vendor, selection.name).supports_fast_mode


def settings_for(selection: Selection) -> ModelSettings:
    """Effort and Fast are sent only to models that have them."""
    if selection.vendor == "local":
        return {}
    info = hosted_models.describe(selection.vendor, selection.name)
    fast = runs_fast(selection)
    settings: ModelSettings
    if selection.vendor == "anthropic":
        settings = slow_imports.now(ANTHROPIC_CLIENT).settings(fast=fast)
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
    except (exceptions.ModelConnectionError, exceptions.ModelEmptyResponseError) as error:
        message = f"The server of {selection.model} could not be reached, or stopped answering"
        raise ProviderBusy(message, error.retry_after) from error
    except exceptions.ContentFilterError as error:
        raise AnswerRefused from error
    except exceptions.ModelContextWindowExceededError as error:
        raise ContextOverflow(_detail(error)) from error
    except exceptions.AgentRunError as error:
        if getattr(error, "provider_error_code", None) in _REFUSAL_CODES:
            raise AnswerRefused from error
        raise classified(
            selection.model,
            _detail(error),
            status=getattr(error, "status_code", None),
            tag=f"{type(error).__name__} {getattr(error, 'provider_error_code', '')}",
            retry_after=getattr(error, "retry_after", None),
            may_pass=_may_pass(error),
        ) from error


def _may_pass(error: exceptions.AgentRunError) -> bool:
    """Tell whether the server failed by itself. One that has begun to stream had nothing against the request."""
    if isinstance(error, exceptions.ModelRequestRejectedError):
        return False
    return isinstance(error, exceptions.ModelUnavailableError) or getattr(error, "in_stream", False)


def _detail(error: exceptions.AgentRunError) -> str:
    if not isinstance(error, exceptions.ModelHTTPError):
        return shorten(error.message, 500)
    body = error.body
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return f"{shorten(str(body or ''), 500)} (HTTP {error.status_code})".strip()
