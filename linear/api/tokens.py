"""OAuth's endpoints."""

from datetime import datetime, timedelta
from urllib.parse import urlencode

import httpx
from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError

from adeproj.core.text import shorten, storable
from linear.api.errors import LinearError, Refused
from linear.api.http import post


class InvalidGrant(Refused):
    """The code or the refresh token is no longer good, and never will be."""


class Tokens(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    refresh_token: str = Field("", repr=False)
    expires_in: int | None = None

    @property
    def expires_at(self) -> datetime | None:
        return None if self.expires_in is None else timezone.now() + timedelta(seconds=self.expires_in)


class _Denial(BaseModel):
    error: str


def authorize_url(**query: str) -> str:
    fixed = {"response_type": "code", "scope": "read,write", "code_challenge_method": "S256", "prompt": "consent"}
    return f"{settings.LINEAR_API_URL.replace('//api.', '//')}/oauth/authorize?{urlencode(fixed | query)}"


def grant(**form: str) -> Tokens:
    response = post("/oauth/token", data={name: value for name, value in form.items() if value})
    try:
        if response.is_success:
            return Tokens.model_validate_json(response.content)
        error = _Denial.model_validate_json(response.content).error
    except ValidationError:
        raise LinearError(f"Linear answered the sign-in unclearly, with HTTP {response.status_code}.") from None
    kind = InvalidGrant if error == "invalid_grant" else Refused
    raise kind(f"Linear refused the sign-in ({shorten(storable(error), 100)}).")


def revoke(token: str) -> None:
    status = post("/oauth/revoke", data={"token": token}).status_code
    if status not in (httpx.codes.OK, httpx.codes.BAD_REQUEST, httpx.codes.UNAUTHORIZED):  # those two: it is dead
        raise Refused(f"Linear answered with HTTP {status}.")
