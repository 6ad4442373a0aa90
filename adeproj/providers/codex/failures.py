"""Codex's failures in our terms, told apart by `codexErrorInfo`."""

from datetime import UTC, datetime

from adeproj.core.wire import Json
from adeproj.providers import errors
from adeproj.providers.errors import ProviderError
from adeproj.providers.profiles import PROFILES

PROFILE = PROFILES["codex"]
_PASSING = (
    *("serverOverloaded", "rateLimitExceeded", "internalServerError", "flexUnavailable"),
    *("httpConnectionFailed", "responseStreamConnectionFailed", "responseStreamDisconnected"),
    "responseTooManyFailedAttempts",
)


def of_error(error: Json, limits: Json) -> ProviderError:
    """Return an error in our terms. `limits` is what Codex last said of the subscription's windows."""
    info, status = error.get("codexErrorInfo"), status_of(error)
    kind = next(iter(info)) if isinstance(info, dict) else str(info)
    detail = " ".join(filter(None, (error["message"], error.get("additionalDetails"))))
    if kind == "usageLimitExceeded":
        return errors.QuotaExhausted.of(PROFILE.display_name, detail, _reset_of(limits))
    # It has no field for why a response is incomplete, but passes the API's own word on.
    if kind in ("cyberPolicy", "misalignmentPolicyViolation") or "reason: content_filter" in detail:
        return errors.AnswerRefused()
    if "reason: max_output_tokens" in detail:
        return errors.AnswerCutOff()
    may_pass = kind in _PASSING and status is None
    failure = errors.classified(
        PROFILE.display_name, detail, status=status, tag=kind, login=PROFILE.login_command, may_pass=may_pass
    )
    if isinstance(failure, errors.ProviderBusy):
        failure.retried = kind != "serverOverloaded"  # at which it gives up at once
    return failure


def status_of(error: Json) -> int | None:
    info = error.get("codexErrorInfo")
    details = next(iter(info.values())) if isinstance(info, dict) else None
    return details.get("httpStatusCode") if isinstance(details, dict) else None


def _reset_of(limits: Json) -> datetime | None:
    windows = [limits.get(name) or {} for name in ("primary", "secondary")]
    resets = [window["resetsAt"] for window in windows if window.get("resetsAt") and window["usedPercent"] >= 100]
    return datetime.fromtimestamp(max(resets), UTC) if resets else None
