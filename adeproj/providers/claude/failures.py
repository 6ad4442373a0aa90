"""Claude Code's failures in our terms, told apart by the fields of its messages."""

from datetime import UTC, datetime

import claude_agent_sdk as sdk

from adeproj.core.wire import Json
from adeproj.providers import errors
from adeproj.providers.errors import ProviderError
from adeproj.providers.profiles import PROFILES

PROFILE = PROFILES["claude"]
TRIES_TO_LOG_IN = 3
"""It renews a login after a refusal, but would also try a wrong key for minutes."""


def of_result(result: sdk.ResultMessage, kind: str | None, limit: sdk.RateLimitInfo | None) -> ProviderError | None:
    """Return the turn's failure, if any. `kind` is its last message's error, and `limit` the subscription's state."""
    if result.stop_reason == "max_tokens" or kind == "max_output_tokens":
        return errors.AnswerCutOff()
    if not result.is_error:  # an API error has the subtype `success`, so only this tells
        return None
    detail = result.result or "; ".join(result.errors or []) or result.subtype
    if kind == "rate_limit" and limit and limit.status == "rejected" and not limit.raw.get("isUsingOverage"):
        resets_at = datetime.fromtimestamp(limit.resets_at, UTC) if limit.resets_at else None
        return errors.QuotaExhausted.of(PROFILE.display_name, detail, resets_at)
    return _of_kind(kind, detail, result.api_error_status)


def of_retry(notice: Json, most_retries: int | None) -> ProviderError:
    """Return what Claude Code is about to retry, or raise it if more tries would be in vain or are not wanted."""
    status = notice.get("error_status")
    error = _of_kind(notice.get("error"), f"HTTP {status}" if status else "connection dropped", status)
    if isinstance(error, errors.ModelNotReady):
        if notice["attempt"] >= TRIES_TO_LOG_IN:
            raise error
        return ProviderError(f"The key or login for {PROFILE.display_name} was refused")
    if most_retries is not None and notice["attempt"] > most_retries:
        raise error
    return error


def _of_kind(kind: str | None, detail: str, status: int | None) -> ProviderError:
    who = PROFILE.display_name
    if kind == "billing_error":
        return errors.QuotaExhausted.of(who, detail)
    if kind == "rate_limit":
        return errors.ProviderBusy(f"{who} {errors.IS_BUSY}", retried=True)
    error = errors.classified(
        who, detail, status=status, tag=kind or "", login=PROFILE.login_command, may_pass=kind == "server_error"
    )
    if isinstance(error, errors.ProviderBusy):
        error.retried = True
    return error
