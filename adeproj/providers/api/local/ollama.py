"""Asking Ollama's own API for what its `/v1` leaves out: each model's window, and what it can do."""

import re
from contextlib import suppress
from typing import TypeVar

import httpx
from pydantic import BaseModel, Field, ValidationError

from adeproj.core.wire import Json

LOAD_SECONDS = 300
Answer = TypeVar("Answer", bound=BaseModel)


class Details(BaseModel):
    """What `/api/show` says of a model."""

    capabilities: list[str] | None = None
    parameters: str = ""
    model_info: Json = Field(default_factory=dict)
    remote_host: str = ""

    @property
    def trained_window(self) -> int | None:
        return next(
            (size for key, size in self.model_info.items() if re.fullmatch(r"[^.]+\.context_length", key)), None
        )

    @property
    def own_window(self) -> int | None:
        """Return the window that its Modelfile sets. A model that Ollama only relays has its whole window."""
        if found := re.search(r"^num_ctx\s+(\d+)", self.parameters, re.MULTILINE):
            return int(found[1])
        return self.trained_window if self.remote_host else None


class _Loaded(BaseModel):
    name: str
    context_length: int | None = None


class _Running(BaseModel):
    models: list[_Loaded] | None = None


class Ollama:
    """Any other server answers these requests with an error, which is taken as knowing nothing."""

    def __init__(self, client: httpx.AsyncClient, base_url: str, headers: dict[str, str]) -> None:
        self._client = client
        self._api = f"{base_url.rstrip('/').removesuffix('/v1')}/api"
        self._headers = headers

    async def details(self, name: str) -> Details | None:
        return await self._ask(Details, "POST", "show", {"model": name})

    async def loaded_window(self, name: str) -> int | None:
        """Return the window with which the model runs now, if it is in memory."""
        running = await self._ask(_Running, "GET", "ps") or _Running()
        return next((each.context_length for each in running.models or [] if is_same_model(each.name, name)), None)

    async def load(self, name: str) -> None:
        """Have the model loaded as a request to `/v1` would. Only then does Ollama say which window it chose."""
        with suppress(httpx.HTTPError):
            body = {"model": name, "stream": False}
            await self._client.post(f"{self._api}/generate", json=body, headers=self._headers, timeout=LOAD_SECONDS)

    async def _ask(self, shape: type[Answer], method: str, path: str, body: Json | None = None) -> Answer | None:
        with suppress(httpx.HTTPError, ValidationError):
            response = await self._client.request(method, f"{self._api}/{path}", json=body, headers=self._headers)
            answer = shape.model_validate_json(response.raise_for_status().content)
            return answer if answer.model_fields_set else None  # LM Studio answers any path with 200
        return None


def is_same_model(one: str, other: str) -> bool:
    return one.removesuffix(":latest").lower() == other.removesuffix(":latest").lower()
