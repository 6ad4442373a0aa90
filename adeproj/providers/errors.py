"""How a runtime fails. The text is shown in the chat, so it says what to do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox.proxy import UNREACHABLE


class ProviderError(Refusal):
    code = "provider_error"


class ModelNotReady(ProviderError):
    """The model lacks a program, a key, a login or a server."""

    code = "model_not_ready"


class ContextOverflow(ProviderError):
    """The request did not fit the model's window."""

    code = "context_overflow"


class QuotaExhausted(ProviderError):
    code = "quota_exhausted"


class CannotSeeImages(ProviderError):
    """The request holds images, and the model or the agent takes none. It can be run again without them."""

    code = "cannot_see_images"


class McpServerDown(ProviderError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The MCP server {name} did not start, or does not answer. Check its settings.")


class ProviderBusy(ProviderError):
    """A rate limit or an overload, which waiting may cure."""

    code = "provider_busy"

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


_OVERFLOW = re.compile(
    r"prompt is too long|context.(length|window).exceeded|maximum context length"
    r"|exceeds the (available )?context (size|window)|ran out of room",
    re.IGNORECASE,
)
_NO_IMAGES = re.compile(
    r"image inputs? (is|are) not supported"  # llama.cpp
    r"|not a multimodal model|at most 0 image"  # vLLM
    r"|missing data required for image input|does not support multimodal"  # Ollama
    r"|image_url is only supported by certain models"  # OpenAI
    r"|no endpoints found that support image"  # OpenRouter
    r"|unknown variant .image_url"  # DeepSeek
    r"|does(n.t| not) support (the )?image",  # Anthropic, and several of the above
    re.IGNORECASE,
)
_QUOTA = re.compile(
    r"insufficient.quota|exceeded your current quota|credit balance|billing.error|usage.?limit|hit your .{0,20}limit",
    re.IGNORECASE,
)
_CREDENTIALS = re.compile(
    r"(invalid|incorrect).{0,12}api.?key|unauthorized|authentication.(required|error|failed)|not logged in|/login",
    re.IGNORECASE,
)
_BUSY = re.compile(r"rate.?limit|too many requests|overloaded|temporarily unavailable", re.IGNORECASE)
_DROPPED = re.compile(r"ECONNRESET|connection (dropped|reset)|stream disconnected", re.IGNORECASE)


@contextmanager
def image_refusals(*, sent_images: bool) -> Iterator[None]:
    """An agent's own tool can show the model an image too. Running the turn again without ours would not cure that."""
    try:
        yield
    except CannotSeeImages as error:
        if sent_images:
            raise
        raise ProviderError(str(error)) from error


def classified(
    who: str,
    detail: str,
    *,
    status: int | None = None,
    tag: str = "",
    retry_after: float | None = None,
    login: str | None = None,
) -> ProviderError:
    """A vendor's failure in our terms. Programs pass on different parts of it, so status, tag and words all count."""
    said, detail = f"{tag} {detail}", shorten(detail, 500)
    if UNREACHABLE in said:  # the sandbox's proxy says so with a status that would pass for an overload
        return ProviderError(f"{who} could not answer: {detail}")
    if _NO_IMAGES.search(said):  # whatever the status: llama.cpp and Ollama answer 500
        return CannotSeeImages(f"{who} can't see images. It said: {detail}")
    if _OVERFLOW.search(said):
        return ContextOverflow(detail)
    if status == 402 or _QUOTA.search(said):  # before the rate limit, whose status it often shares
        return QuotaExhausted(
            f"The quota or credit for {who} is used up. Add credit, wait until it resets, or switch to another model. "
            f"It said: {detail}"
        )
    if status == 401 or _CREDENTIALS.search(said):
        log_in = f"Run `{login}` on the server, or save" if login else "Save"
        return ModelNotReady(f"The key or login for {who} is missing or was refused. {log_in} a valid key in Settings.")
    if status in (429, 502, 503, 529) or _BUSY.search(said):
        return ProviderBusy(f"{who} is rate limited or overloaded", retry_after)
    if _DROPPED.search(said):
        return ProviderBusy(f"{who} lost its connection", retry_after)
    return ProviderError(f"{who} could not answer: {detail}")
