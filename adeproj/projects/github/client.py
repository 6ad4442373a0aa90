"""Requests to one repository, with paging, rate limits and conditional reads."""

import hashlib
import math
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
from django.conf import settings
from django.core.cache import cache

from adeproj.accounts import vault
from adeproj.core.errors import Refusal
from adeproj.core.text import shorten, storable
from adeproj.core.wire import Json
from adeproj.projects.github import downloads
from adeproj.projects.models import GitHubToken

TIMEOUT_SECONDS, SECONDS_BETWEEN_WRITES = 30, 1
LONGEST_WAIT, WAIT_IF_NOT_TOLD = 10, 60
TRIES, MOST_PAGES = 3, 30
PAGE_SIZE = 100
JSON = "application/vnd.github+json"
NO_TOKEN = "There is no GitHub token. An owner can save one under Work, Settings."
_PASSING_STATUSES = (408, 409, 425)
_GRAPHQL_REFUSALS = ("FORBIDDEN", "INSUFFICIENT_SCOPES", "NOT_FOUND", "UNPROCESSABLE")
_PERMISSION_NAMES = {"pull_requests": "Pull requests", "statuses": "Commit statuses"}
_writing = threading.Lock()


class GitHubError(Refusal):
    """It may have done what was asked."""

    code = "github_failed"


class Refused(GitHubError):
    """It has done nothing."""

    def __init__(self, message: str, http_status: int | None = None, *, is_lasting: bool = False) -> None:
        super().__init__(message)
        self.http_status = http_status
        self.is_lasting = is_lasting or http_status not in (None, *_PASSING_STATUSES)
        """Asking again would not help, as it would after a rate limit or with GitHub out of reach."""


def token_of(project_id: UUID) -> str:
    saved = GitHubToken.objects.filter(pk=project_id).first()
    return vault.unseal(saved.sealed) if saved else str(settings.GITHUB_TOKEN)


def has_token(project_id: UUID) -> bool:
    return bool(settings.GITHUB_TOKEN) or GitHubToken.objects.filter(pk=project_id).exists()


def token_version(project_id: UUID) -> str:
    """Return a digest that changes whenever a token is saved, even the same one with other permissions."""
    sealed = GitHubToken.objects.filter(pk=project_id).values_list("sealed", flat=True).first()
    return hashlib.sha256((sealed or str(settings.GITHUB_TOKEN)).encode()).hexdigest()


class GitHub:
    def __init__(self, project_id: UUID, repository: str) -> None:
        if not (token := token_of(project_id)):
            raise Refused(NO_TOKEN)
        self.repository, self._token = repository, token
        site = settings.GITHUB_URL
        self._api = "https://api.github.com" if site == "https://github.com" else f"{site}/api/v3"
        self._graphql = f"{self._api.removesuffix('/v3')}/graphql"
        self._key = f"github:{hashlib.sha256(token.encode()).hexdigest()}"

    def get(self, path: str, **query: str) -> Any:
        return storable(self._read(self._url(path, query), JSON).json())

    def text(self, path: str, accept: str) -> str:
        return str(storable(self._read(self._url(path, {}), accept).text))

    def pages(self, path: str, key: str | None = None, **query: str) -> Iterator[Json]:
        """The items of a list, which some replies wrap under a key."""
        url = self._url(path, query | {"per_page": str(PAGE_SIZE)})
        for _ in range(MOST_PAGES):
            response = self._read(url, JSON)
            items = response.json()[key] if key else response.json()
            if response.extensions.get("is_kept") and len(items) >= PAGE_SIZE and "next" not in response.links:
                response = self._read(url, JSON, if_changed=False)  # a full page is unchanged when another follows it
                items = response.json()[key] if key else response.json()
            yield from storable(items)
            if not (url := response.links.get("next", {}).get("url", "")):
                return
            if not url.startswith(f"{self._api}/"):
                raise GitHubError("GitHub's next page lies at another address, to which the token is not sent.")
        raise GitHubError(f"GitHub has more than {MOST_PAGES} pages of this.")

    def write(self, method: str, path: str, body: Json) -> Any:
        self._wait_to_write()
        return storable(self._request(method, self._url(path, {}), {"Accept": JSON}, body).json())

    def query(self, document: str, variables: Json) -> Json:
        """Return the data of a GraphQL request."""
        reply = self._request("POST", self._graphql, {"Accept": JSON}, {"query": document, "variables": variables})
        return _graphql_data(storable(reply.json()))

    def mutate(self, document: str, variables: Json) -> Json:
        self._wait_to_write()
        return self.query(document, variables)

    def download_end(self, path: str) -> str:
        """Return the end of a text file to which GitHub redirects. The token does not go along."""
        url = self._url(path, {})
        for _ in range(TRIES):  # a renamed repository redirects within the API first
            response = self._request("GET", url, {"Accept": JSON}, follow=False)
            if not response.next_request:
                return response.text[-downloads.KEPT_BYTES :]
            if not (url := str(response.next_request.url)).startswith(f"{self._api}/"):
                break
        try:
            return downloads.end_of(url)
        except downloads.DownloadFailed as failure:
            raise Refused(str(failure), is_lasting=True) from None

    def _wait_to_write(self) -> None:
        with _writing:
            time.sleep(self._seconds_until("write"))
            self._hold_back("write", SECONDS_BETWEEN_WRITES)

    def _url(self, path: str, query: dict[str, str]) -> str:
        return str(httpx.URL(f"{self._api}/repos/{self.repository}{path}", params=query))

    def _read(self, url: str, accept: str, *, if_changed: bool = True) -> httpx.Response:
        """An unchanged reply does not count against the limit."""
        key = f"{self._key}:{hashlib.sha256(f'{accept} {url}'.encode()).hexdigest()}"
        headers, content = cache.get(key, ({}, b""))
        condition = {"If-None-Match": headers["etag"]} if headers and if_changed else {}
        response = self._request("GET", url, {"Accept": accept} | condition)
        if response.status_code == httpx.codes.NOT_MODIFIED:
            headers |= {"link": response.headers["link"]} if "link" in response.headers else {}
            return httpx.Response(200, headers=headers, content=content, extensions={"is_kept": True})
        if "etag" in response.headers and accept == JSON:
            kept = {name: response.headers[name] for name in ("etag", "link") if name in response.headers}
            cache.set(key, (kept, response.content), 3600)
        return response

    def _request(
        self, method: str, url: str, headers: dict[str, str], body: Json | None = None, *, follow: bool = True
    ) -> httpx.Response:
        headers |= {"Authorization": f"Bearer {self._token}", "X-GitHub-Api-Version": "2022-11-28"}
        for _ in range(TRIES):
            if (wait := self._seconds_until("limit")) > LONGEST_WAIT:
                break
            time.sleep(wait)
            response = _send(method, url, headers, body, follow=follow)
            if (pause := _pause_asked_for(response)) is None:
                return _checked(response)
            self._hold_back("limit", pause)
        minutes = max(math.ceil(self._seconds_until("limit") / 60), 1)
        raise Refused(f"GitHub's rate limit is reached. Try again in {minutes} min.")

    def _hold_back(self, what: str, seconds: float) -> None:
        cache.set(f"{self._key}:{what}", time.time() + seconds, seconds + 1)

    def _seconds_until(self, what: str) -> float:
        return max(float(cache.get(f"{self._key}:{what}", 0)) - time.time(), 0)


def _send(method: str, url: str, headers: dict[str, str], body: Json | None, *, follow: bool) -> httpx.Response:
    try:
        return httpx.request(method, url, headers=headers, json=body, timeout=TIMEOUT_SECONDS, follow_redirects=follow)
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
        raise Refused("GitHub can't be reached.") from None
    except httpx.HTTPError:
        raise GitHubError("GitHub gave no answer.") from None


def _pause_asked_for(response: httpx.Response) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
    return WAIT_IF_NOT_TOLD if response.status_code == 429 or "rate limit" in response.text.lower() else None


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_server_error:
        raise GitHubError(f"GitHub failed with HTTP {response.status_code}.")
    if not response.is_client_error:
        return response
    said = ""
    with suppress(ValueError, KeyError):
        details = (
            each.get("message") if isinstance(each, dict) else each for each in response.json().get("errors", ())
        )
        said = shorten(": ".join(filter(None, (response.json()["message"], *details))), 300)
    message = f"GitHub refused it with HTTP {response.status_code} ({said}). {_advice(response)}"
    raise Refused(message.strip(), response.status_code)


def _advice(response: httpx.Response) -> str:
    if response.status_code in (401, 404):
        return "Check that the token is valid and covers the repository."
    if response.status_code != 403 or "not accessible" not in response.text:
        return ""
    # Semicolons part the sets of permissions, of which any one would do.
    first_set = response.headers.get("x-accepted-github-permissions", "").partition(";")[0]
    needed = [
        f'"{_PERMISSION_NAMES.get(name, name.capitalize())}: {level}"'
        for name, level in re.findall(r"(\w+)=(\w+)", first_set)
    ]
    return f"The token needs {' and '.join(needed)}." if needed else ""


def _graphql_data(reply: Json) -> Json:
    """Return a reply's data, or raise its errors, which come with HTTP 200."""
    if not (errors := reply.get("errors")):
        return reply.get("data") or {}
    said = shorten("; ".join(error.get("message", "") for error in errors), 300)
    if any(error.get("type") in ("RATE_LIMIT", "RATE_LIMITED") for error in errors):
        raise Refused("GitHub's rate limit is reached. Try again later.")
    # GitHub gives `extensions` for a request that its schema does not allow, which it then does not run.
    if all(error.get("type") in _GRAPHQL_REFUSALS or "extensions" in error for error in errors):
        raise Refused(f"GitHub refused it ({said}).", is_lasting=True)
    raise GitHubError(f"GitHub failed ({said}).")
