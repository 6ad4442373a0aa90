"""How a runtime fails. The text is shown in the chat, so it says what to do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Self

from adeproj.core.errors import Refusal
from adeproj.core.text import shorten
from adeproj.sandbox.network.proxy import UNREACHABLE

IS_BUSY = "is rate limited or overloaded"


class ProviderError(Refusal):
    code = "provider_error"


class ModelNotReady(ProviderError):
    """The model lacks a program, a key, a login or a server."""

    code = "model_not_ready"


class ServerDown(ModelNotReady):
    """The model's server does not say what it serves. If `may_pass`, it runs, so that waiting may cure this."""

    def __init__(self, message: str, *, may_pass: bool) -> None:
        super().__init__(message)
        self.may_pass = may_pass


class AnswerCutOff(ProviderError):
    code = "answer_cut_off"

    def __init__(self) -> None:
        super().__init__("The answer was cut off at the model's length limit. Ask it to go on.")


class AnswerRefused(ProviderError):
    """The vendor's safeguards stopped the answer, and would stop every later request that held its turn."""

    code = "answer_refused"

    def __init__(self) -> None:
        super().__init__(
            "The model refused to go on. It will not be shown this exchange again, so that the chat can continue. "
            "Put the request another way, or switch to another model."
        )


class ContextOverflow(ProviderError):
    """The request did not fit the model's window."""

    code = "context_overflow"

    @classmethod
    def before_sending(cls, tokens: int, window: int) -> Self:
        return cls(f"The request has about {tokens:,} tokens, and the window holds {window:,} with the answer.")


class QuotaExhausted(ProviderError):
    code = "quota_exhausted"
    resets_at: datetime | None = None

    @classmethod
    def of(cls, who: str, detail: str, resets_at: datetime | None = None) -> Self:
        error = cls(
            f"The quota or credit for {who} is used up. Add credit, wait until it resets, or switch to another model. "
            f"It said: {shorten(detail, 500)}"
        )
        error.resets_at = resets_at
        return error


class CannotSeeImages(ProviderError):
    """The request holds images, and the model or the agent takes none. It can be run again without them."""

    code = "cannot_see_images"


class McpServerDown(ProviderError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The MCP server {name} did not start, or does not answer. Check its settings.")


class ProviderBusy(ProviderError):
    """A rate limit, an overload, a server's fault or a broken connection, which waiting may cure."""

    code = "provider_busy"

    def __init__(self, message: str, retry_after: float | None = None, *, retried: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.retried = retried
        """The program has used up its own retries."""


_OVERFLOW = re.compile(
    r"prompt is too long|context.(length|window).exceeded|maximum context length"
    r"|exceeds the (available )?context (size|window|length)|ran out of room|longer than the context length",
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
    r"insufficient.quota|QuotaExceededError|exceeded your current quota|credit balance|billing.error"
    r"|usage_limit_reached",
    re.IGNORECASE,
)
# For an ACP agent, which passes on nothing but the vendor's words.
_USAGE_LIMIT = re.compile(r"(hit|reached) your .{0,24}limit|usage limit (has been )?(reached|exceeded)", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"(invalid|incorrect).{0,12}api.?key|unauthorized|authentication.(required|error|failed)|not logged in|/login",
    re.IGNORECASE,
)
_BUSY = re.compile(r"rate.?limit|too many requests|overloaded|temporarily unavailable", re.IGNORECASE)
_DROPPED = re.compile(r"ECONNRESET|connection (dropped|reset)|stream disconnected|timed out", re.IGNORECASE)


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
    may_pass: bool = False,
) -> ProviderError:
    """A vendor's failure in our terms. Programs pass on different parts of it, so status, tag and words all count.

    With `may_pass`, a failure of no known kind is taken for one that waiting may cure.
    """
    said, detail = f"{tag} {detail}", shorten(detail, 500)
    if UNREACHABLE in said:  # the sandbox's proxy says so with a status that would pass for an overload
        return ProviderBusy(f"{who} could not answer: {detail.rstrip('.')}")
    if _NO_IMAGES.search(said):  # whatever the status: llama.cpp and Ollama answer 500
        return CannotSeeImages(f"{who} can't see images. It said: {detail}")
    if _OVERFLOW.search(said):
        return ContextOverflow(detail)
    # Before the rate limit, whose status it often shares.
    if status == 402 or _QUOTA.search(said) or (status in (None, 400) and _USAGE_LIMIT.search(said)):
        resets_at = datetime.now(UTC) + timedelta(seconds=retry_after) if retry_after else None
        return QuotaExhausted.of(who, detail, resets_at)
    if status == 401 or _CREDENTIALS.search(said):
        log_in = f"Run `{login}` on the server, or save" if login else "Save"
        return ModelNotReady(f"The key or login for {who} is missing or was refused. {log_in} a valid key in Settings.")
    if status in (429, 503, 529) or _BUSY.search(said):
        return ProviderBusy(f"{who} {IS_BUSY}", retry_after)
    if status == 408 or (status and status >= 500 and status not in (501, 505)):
        return ProviderBusy(f"{who} could not answer: {detail.rstrip('.')}", retry_after)
    if _DROPPED.search(said):
        return ProviderBusy(f"{who} lost its connection", retry_after)
    if may_pass:
        return ProviderBusy(f"{who} could not answer: {detail.rstrip('.')}", retry_after)
    return ProviderError(f"{who} could not answer: {detail}")
