"""Asking an OpenAI-compatible server (Ollama, llama.cpp, vLLM) what it serves."""

import time

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from adeproj.providers.errors import ModelNotReady
from adeproj.providers.protocol import Credentials, ModelInfo

ASSUMED_WINDOW = 8192
CACHE_SECONDS = 30


class _Listed(BaseModel):
    id: str
    window: int | None = Field(None, validation_alias=AliasChoices("max_model_len", AliasPath("meta", "n_ctx")))


class _Listing(BaseModel):
    data: list[_Listed] | None  # Ollama sends null when it has no model


# A proxy from the environment can't reach this host's loopback.
_client = httpx.AsyncClient(timeout=5, mounts=dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]")))
_listings: dict[tuple[str, str], tuple[float, list[_Listed]]] = {}


async def served_models(credentials: Credentials) -> list[ModelInfo]:
    listing = await _listing(credentials, max_age=0)
    if not listing:
        raise ModelNotReady("The local server lists no model. Load one, for example with `ollama pull`.")
    return [_info(model, credentials) for model in listing]


async def describe(name: str, credentials: Credentials) -> ModelInfo:
    """A name that is not listed is still tried: llama.cpp answers to any, and Ollama to short forms."""
    listing = await _listing(credentials, max_age=CACHE_SECONDS)
    return _info(next((model for model in listing if model.id == name), _Listed(id=name, window=None)), credentials)


def _info(model: _Listed, credentials: Credentials) -> ModelInfo:
    window = model.window or int(credentials.get("ADE_LOCAL_CONTEXT_WINDOW", ASSUMED_WINDOW))
    return ModelInfo(model=f"local/{model.id}", context_window=window)


async def _listing(credentials: Credentials, *, max_age: float) -> list[_Listed]:
    base_url, key = credentials.get("ADE_LOCAL_BASE_URL", ""), credentials.get("ADE_LOCAL_API_KEY", "")
    if not base_url:
        raise ModelNotReady(
            "No local server is set. Start Ollama, llama.cpp or vLLM, then save its address in Settings "
            "or set ADE_LOCAL_BASE_URL, for example to http://127.0.0.1:11434/v1."
        )
    cached = _listings.get((base_url, key))
    if cached is None or time.monotonic() - cached[0] >= max_age:
        cached = _listings[base_url, key] = (time.monotonic(), await _fetch(base_url, key))
    return cached[1]


async def _fetch(base_url: str, key: str) -> list[_Listed]:
    url = httpx.URL(f"{base_url.rstrip('/')}/models")
    shown = url.copy_with(username=None, password=None, query=None)
    try:
        response = await _client.get(url, headers={"Authorization": f"Bearer {key}"} if key else {})
    except httpx.HTTPError as error:
        raise ModelNotReady(
            f"The local server does not answer at {shown}. Start it, or correct its address."
        ) from error
    if response.status_code in (401, 403):
        raise ModelNotReady("The local server wants a key. Save it in Settings, or set ADE_LOCAL_API_KEY.")
    if response.status_code == 503:
        raise ModelNotReady("The local server is still loading its model. Try again in a moment.")
    try:
        return _Listing.model_validate_json(response.content).data or []
    except ValidationError as error:
        raise ModelNotReady(
            f"{shown} answered HTTP {response.status_code} with no list of models. The address usually ends in /v1."
        ) from error
