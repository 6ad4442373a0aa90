"""One request to Linear, and what its answer means."""

import time
from functools import cache
from typing import Any

import httpx
from django.conf import settings
from pydantic import AliasPath, BaseModel, Field, ValidationError

from adeproj.core.masking.patterns import mask
from adeproj.core.text import shorten, storable
from adeproj.core.wire import Json
from linear.api.errors import LinearError, Missing, NotAccepted, RateLimited, Refused, Unreachable

TIMEOUT = httpx.Timeout(15, connect=5)
WAIT_IF_NOT_TOLD = 1
_LIMITS = ("endpoint-requests", "requests", "complexity")


class Problem(BaseModel):
    message: str = ""
    explanation: str | None = Field(None, validation_alias=AliasPath("extensions", "userPresentableMessage"))
    code: str | None = Field(None, validation_alias=AliasPath("extensions", "code"))
    type: str | None = Field(None, validation_alias=AliasPath("extensions", "type"))

    def __str__(self) -> str:
        return shorten(mask(self.explanation or self.message), 300)


class Envelope(BaseModel):
    data: Json | None = None
    errors: list[Problem] = []

    def has(self, code: str, kind: str) -> bool:
        return any(code == problem.code or kind == problem.type for problem in self.errors)

    def failure(self) -> LinearError:
        said = " ".join(dict.fromkeys(map(str, self.errors)))
        if any(problem.message.startswith("Entity not found") for problem in self.errors):
            return Missing(f"Linear has no such thing. {said}")
        if not said or self.has("INTERNAL_SERVER_ERROR", "internal error"):
            return LinearError(f"Linear gave no clear answer. {said}".strip())
        return Refused(f"Linear refused it: {said}")


def post(path: str, **request: Any) -> httpx.Response:
    try:
        response = _client().post(f"{settings.LINEAR_API_URL}{path}", **request)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.PoolTimeout):
        raise Unreachable("Linear can't be reached.") from None
    except httpx.HTTPError:
        raise LinearError("Linear gave no answer.") from None
    if response.is_server_error:
        raise LinearError(f"Linear failed with HTTP {response.status_code}.")
    is_limited = _envelope_of(response).has("RATELIMITED", "ratelimited")
    if is_limited or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        raise _limit_in(response.headers)
    return response


def execute(authorization: str, document: str, variables: Json) -> Envelope:
    """What it gives has data, and may have errors beside it."""
    body = {"query": document, "variables": variables}
    envelope = _envelope_of(response := post("/graphql", json=body, headers={"Authorization": authorization}))
    if response.status_code == httpx.codes.UNAUTHORIZED or envelope.has("AUTHENTICATION_ERROR", "authentication error"):
        raise NotAccepted("Linear does not accept this project's credentials. An owner can connect it again.")
    if not envelope.data:
        raise envelope.failure()
    return envelope


def _envelope_of(response: httpx.Response) -> Envelope:
    try:
        return Envelope.model_validate(storable(response.json()))
    except (ValueError, ValidationError):
        return Envelope()


def _limit_in(headers: httpx.Headers) -> RateLimited:
    spent = [name for name in _LIMITS if headers.get(f"x-ratelimit-{name}-remaining") == "0"]
    resets = [headers.get(f"x-ratelimit-{name}-reset", "") for name in spent]  # in milliseconds since the epoch
    waits = [int(reset) / 1000 - time.time() for reset in resets if reset.isdecimal()]
    if (asked := headers.get("retry-after", "")).isdecimal():
        waits = [int(asked)]
    return RateLimited(max(waits, default=WAIT_IF_NOT_TOLD), one_operation=spent == ["endpoint-requests"])


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=TIMEOUT)
