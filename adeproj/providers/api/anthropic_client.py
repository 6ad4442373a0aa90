from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.settings import ModelSettings

from adeproj.providers.api import coalescing
from adeproj.providers.catalog.vendors import GATEWAY_TOKEN, Key


def model(name: str, base_url: str | None, key: Key) -> Model:
    client = AsyncAnthropic(base_url=base_url, api_key=key.value, max_retries=0, http_client=coalescing.client())
    is_token = key.name == GATEWAY_TOKEN
    # Both are set, since the client would take the other from the environment.
    client.api_key = None if is_token else key.value
    client.auth_token = key.value if is_token else None
    return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=client))


def settings(*, fast: bool) -> ModelSettings:
    return AnthropicModelSettings(cache=True, anthropic_speed="fast") if fast else AnthropicModelSettings(cache=True)
