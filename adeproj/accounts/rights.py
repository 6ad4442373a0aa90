"""Telling whatever runs as a user that their rights have changed."""

from django.dispatch import Signal

from adeproj.core.background.broadcast import announce
from adeproj.core.db.durability import make_durable

changed = Signal()
"""With `user_id`, in the transaction that changes their role somewhere, or their standing on the server."""


def topic_of(user_id: int) -> str:
    return f"user.{user_id}.access"


def tell_sockets(user_id: int) -> None:
    announce(topic_of(user_id))


def tell_all(user_id: int) -> None:
    make_durable()  # or a power cut could give back what was taken away
    changed.send(None, user_id=user_id)
    tell_sockets(user_id)
