"""Refusals: failures that the caller or an owner can mend. Every door reports them the same way."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `ade --help` does without it
    from pydantic import ValidationError


class Refusal(Exception):
    code = "command_failed"
    status = 400


class InvalidArgument(Refusal):
    code = "invalid_argument"
    problems: tuple[tuple[str, str], ...] = ()
    """The path of each bad field, and what is wrong with it."""

    @classmethod
    def from_validation(cls, error: "ValidationError") -> "InvalidArgument":
        """Name each bad field. Pydantic's own text is avoided because it quotes the input."""
        problems = tuple((".".join(map(str, item["loc"])), _in_plain_words(item["msg"])) for item in error.errors())
        refusal = cls("; ".join(": ".join(filter(None, problem)) for problem in problems))
        refusal.problems = problems
        return refusal


def _in_plain_words(message: str) -> str:
    if message.endswith(" should have at least 1 character"):
        return "It can't be empty"
    return message.removeprefix("Value error, ")


class MissingProject(Refusal):
    code = "missing_project"


class Unauthenticated(Refusal):
    code = "auth_failed"
    status = 401


class Forbidden(Refusal):
    code = "forbidden_command"
    status = 403


class NotFound(Refusal):
    code = "not_found"
    status = 404


class UnsupportedCommand(NotFound):
    code = "unsupported_command"


class Conflict(Refusal):
    code = "conflict"
    status = 409


class EditConflict(Conflict):
    """Someone else changed the same thing since the caller read it."""

    code = "edit_conflict"
