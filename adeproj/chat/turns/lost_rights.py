"""A turn runs with its author's rights, so it ends when they do."""

from adeproj.chat.models import Turn
from adeproj.chat.surfaces import surface_of
from adeproj.chat.turns import recovery
from adeproj.core.errors import Refusal


def stop_turns(user_id: int, **_: object) -> None:
    """A queued message needs nothing here: it is refused when its turn comes, and the thread says why."""
    for turn in Turn.objects.filter(author=user_id, status=Turn.Status.RUNNING).select_related("session", "author"):
        assert turn.author is not None
        try:
            surface_of(turn.session).check_author(turn.session, turn.author)
        except Refusal:
            recovery.request_stop(turn)
