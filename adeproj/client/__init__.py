"""A typed client for the RPC socket. It needs only the standard library, and is for one thread at a time."""

from adeproj.client.chats import Chat, Event, TurnFailed
from adeproj.client.connection import Connection, NoServer, Refused
from adeproj.client.runtime import Runtime

__all__ = ["Chat", "Connection", "Event", "NoServer", "Refused", "Runtime", "TurnFailed"]
