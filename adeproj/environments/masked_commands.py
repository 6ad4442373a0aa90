"""Keeping a project's secrets out of what a command reads from its repository."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from adeproj.core.errors import Refusal
from adeproj.core.wire import Wire
from adeproj.environments.provisions import provision_of
from adeproj.projects.access import Member

Given = TypeVar("Given")
Result = TypeVar("Result", bound=Wire)


def masked(handler: Callable[[Member, Given], Result]) -> Callable[[Member, Given], Result]:
    """Mask the secrets in a handler's result and in its refusals, which may quote git."""

    @wraps(handler)
    def run(member: Member, args: Given) -> Result:
        mask = provision_of(member.project.pk).mask
        try:
            result: Result = mask.apply_within(handler(member, args))
        except Refusal as refusal:
            refusal.args = (mask.apply(str(refusal)),)
            raise
        return result

    return run
