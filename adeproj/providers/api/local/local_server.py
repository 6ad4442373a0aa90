"""Asking an OpenAI-compatible server (Ollama, llama.cpp, vLLM, OpenRouter) what it serves."""

import asyncio
import re
import time
from functools import cache

import httpx
from pydantic import BaseModel, ConfigDict, ValidationError

from adeproj.core.wire import Json
from adeproj.providers.api.local import ollama
from adeproj.providers.errors import ModelNotReady, ServerDown
from adeproj.providers.protocol import Credentials, ModelInfo

ASSUMED_WINDOW = 4096
"""What Ollama and LM Studio give a model on a laptop."""
CACHE_SECONDS = 30
_WINDOW_FIELDS = (
    "max_model_len",  # vLLM
    "n_ctx",  # llama.cpp
    "context_length",  # OpenRouter
    "context_window",  # Groq
    *("max_context_length", "loaded_context_length"),  # Mistral, LM Studio
    "max_input_tokens",  # LiteLLM
)
_NOT_FOR_CHAT = re.compile(r"embed|rerank", re.IGNORECASE)


class _Listed(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str

    @property
    def window(self) -> int | None:
        """Return the smallest window that the entry names, since the others are what the model could have."""
        fields: Json = self.model_extra or {}
        tables = [
            table for table in (fields, fields.get("meta"), fields.get("top_provider")) if isinstance(table, dict)
        ]
        sizes = [str(table.get(name)) for table in tables for name in _WINDOW_FIELDS]
        return min((int(size) for size in sizes if size.isdecimal() and int(size)), default=None)

    @property
    def seems_to_chat(self) -> bool:
        return not _NOT_FOR_CHAT.search(f"{self.id} {getattr(self, 'type', '')}")


class _Listing(BaseModel):
    data: list[_Listed] | None  # Ollama sends null when it has no model


# A proxy from the environment can't reach this host's loopback.
_client = httpx.AsyncClient(timeout=5, mounts=dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]")))


class LocalServer:
    """One server, and what it has lately said of its models."""

    def __init__(self, base_url: str, key: str, assumed_window: int) -> None:
        self._url = httpx.URL(f"{base_url.rstrip('/')}/models")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._assumed_window = assumed_window
        self._ollama = ollama.Ollama(_client, base_url, self._headers)
        self._listing: list[_Listed] = []
        self._listed_at: float | None = None
        self._details: dict[str, ollama.Details | None] = {}
        self._asked: set[str] = set()
        """The models whose details are as fresh as the listing."""
        self._loaded_windows: dict[str, int] = {}
        """Kept after Ollama has unloaded a model, which it does within minutes."""

    async def models(self) -> list[ModelInfo]:
        """Return the models that can chat, with those that can call tools first."""
        await self._refresh(max_age=0)
        described = await asyncio.gather(*map(self._described, self._listing))
        if models := [info for info, chats in described if chats]:
            return sorted(models, key=lambda info: not info.calls_tools)
        kind = "only models that can't chat" if described else "no model"
        raise ModelNotReady(f"The local server lists {kind}. Load one that can chat, for example with `ollama pull`.")

    async def describe(self, name: str) -> ModelInfo:
        """Describe a model, even one that is not listed: llama.cpp answers to any name, and Ollama to short forms."""
        await self._refresh(max_age=CACHE_SECONDS)
        info, chats = await self._described(next((each for each in self._listing if each.id == name), _Listed(id=name)))
        if not chats and self._details.get(name):
            raise ModelNotReady(f"{name} can't chat: Ollama lists it for embeddings or the like. Choose another model.")
        return info

    async def load(self, name: str) -> None:
        """Make sure that `describe` gives the window with which the next request will run."""
        await self.describe(name)
        if self._details.get(name):
            await self._ollama.load(name)

    def lacks(self, name: str, capability: str) -> bool:
        """Tell whether Ollama has said that a model can't do this."""
        details = self._details.get(name)
        return bool(details and details.capabilities is not None and capability not in details.capabilities)

    async def _described(self, listed: _Listed) -> tuple[ModelInfo, bool]:
        """Return what is known of a model, and whether it can chat."""
        name = listed.id
        if not listed.window and name not in self._asked:
            self._details[name] = await self._ollama.details(name) or self._details.get(name)
            self._asked.add(name)
        details = self._details.get(name)
        window = listed.window or await self._ollama_window(name, details or ollama.Details())
        info = ModelInfo(model=f"local/{name}", context_window=window, calls_tools=not self.lacks(name, "tools"))
        return info, not self.lacks(name, "completion") if details and details.capabilities else listed.seems_to_chat

    async def _ollama_window(self, name: str, details: ollama.Details) -> int:
        if loaded := await self._ollama.loaded_window(name):
            self._loaded_windows[name] = loaded
        window = loaded or details.own_window or self._loaded_windows.get(name) or self._assumed_window
        return min(window, details.trained_window or window)

    async def _refresh(self, *, max_age: float) -> None:
        if self._listed_at is None or time.monotonic() - self._listed_at >= max_age:
            self._listing = await self._fetch()
            self._listed_at = time.monotonic()
            self._asked = set()

    async def _fetch(self) -> list[_Listed]:
        shown = self._url.copy_with(username=None, password=None, query=None)
        try:
            response = await _client.get(self._url, headers=self._headers)
        except httpx.HTTPError as error:
            raise ServerDown(
                f"The local server does not answer at {shown}. Start it, or correct its address.",
                may_pass=not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout),
            ) from error
        if response.status_code in (401, 403):
            raise ModelNotReady("The local server wants a key. Save it in Settings, or set ADE_LOCAL_API_KEY.")
        if response.status_code == 503:
            raise ServerDown("The local server is still loading its model. Try again in a moment.", may_pass=True)
        if response.is_server_error or response.status_code == 429:
            raise ServerDown(f"{shown} answered HTTP {response.status_code}. Try again in a moment.", may_pass=True)
        try:
            return _Listing.model_validate_json(response.content).data or []
        except ValidationError as error:
            raise ModelNotReady(
                f"{shown} answered HTTP {response.status_code} with no list of models. The address usually ends in /v1."
            ) from error


_server = cache(LocalServer)


def server_for(credentials: Credentials) -> LocalServer:
    if not (base_url := credentials.get("ADE_LOCAL_BASE_URL")):
        raise ModelNotReady(
            "No local server is set. Start Ollama, llama.cpp or vLLM, then save its address in Settings "
            "or set ADE_LOCAL_BASE_URL, for example to http://127.0.0.1:11434/v1."
        )
    assumed_window = int(credentials.get("ADE_LOCAL_CONTEXT_WINDOW", ASSUMED_WINDOW))
    return _server(base_url, credentials.get("ADE_LOCAL_API_KEY", ""), assumed_window)
