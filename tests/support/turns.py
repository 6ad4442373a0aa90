"""Turns that need no worker and no model."""

from contextlib import closing, contextmanager

from django.db import connections, transaction

from adeproj.accounts.users import ensure_first_admin
from adeproj.chat.running import lifecycle
from adeproj.chat.transcript import eventlog
from adeproj.chat.turns import leases, queue
from adeproj.providers.events import Text, new_item_id


def take_turn(session_id, author, text, answer="Understood."):
    """Takes a message through the engine's services, as a worker would."""
    queue.send_message(session_id, author, text)
    lease = lifecycle.claim(session_id)
    with leases.holding(lease) as session:
        eventlog.append(session, lease.turn, [Text(item_id=new_item_id(), text=answer)])
    lifecycle.finish(lease, lifecycle.Outcome(status="completed"))


@contextmanager
def database_of(product):
    """Points this thread's ORM at an embedded server's database."""
    usual = connections["default"]
    with closing(usual.copy()) as servers:
        servers.settings_dict["NAME"] = product.home / "ade.sqlite3"
        connections["default"] = servers
        try:
            yield
        finally:
            connections["default"] = usual


def fill(chat, texts):
    """Needs `database_of`. It is one transaction, so that the server's worker never finds a turn to claim."""
    chat.settle()
    with transaction.atomic():
        owner = ensure_first_admin()
        for text in texts:
            take_turn(chat.session_id, owner, text)
