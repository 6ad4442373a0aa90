from adeproj.core.errors import Refusal


class LinearError(Refusal):
    """It may have done what was asked."""

    code = "linear_failed"


class Refused(LinearError):
    """It has done nothing."""


class Unreachable(Refused):
    code = "linear_unreachable"


class NotAccepted(Refused):
    code = "linear_not_accepted"


class NotConnected(Refused):
    code = "linear_not_connected"


class Missing(Refused):
    code = "not_found"
    status = 404


class RateLimited(Refused):
    code = "rate_limited"
    status = 429

    def __init__(self, seconds: float, *, one_operation: bool = False) -> None:
        wait = f"{round(seconds / 60)} min" if seconds > 90 else f"{max(round(seconds), 1)} s"
        super().__init__(f"This connection is rate limited by Linear. Try again in {wait}.")
        self.seconds, self.one_operation = seconds, one_operation
