from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from adeproj.client.connection import Connection, Json

STARTS_OVER = "\n\n[That answer broke off. It starts over.]"
REQUESTS = ("approval_request", "question_request")


class TurnFailed(Exception):
    """The answer failed, or was stopped."""


@dataclass(frozen=True)
class Event:
    type: str
    sequence: int
    fields: Json


OnRequest = Callable[["Chat", Event], None]


def decline(chat: "Chat", request: Event) -> None:
    chat.call("respondToInput", itemId=request.fields["itemId"], decision="decline")


@dataclass(frozen=True)
class Chat:
    connection: Connection
    id: str
    project_id: str | None = None
    """None for a personal chat."""

    def call(self, action: str, /, **args: Any) -> Json:
        """Any action on this chat, with its arguments as the API spells them."""
        group = "chat" if self.project_id else "personalChats"
        return self.connection.command(f"{group}.{action}", {"sessionId": self.id, **args}, self.project_id)

    def ask(self, text: str, *, on_request: OnRequest = decline, **args: Any) -> Iterator[str]:
        """Send a message now, and give its answer in pieces as they come. What needs a yes is declined by default."""
        after = self.call("getSummary")["lastSequence"]
        return self.answer(self.call("send", text=text, **args)["turnId"], after=after, on_request=on_request)

    def answer(self, turn_id: str, *, after: int = 0, on_request: OnRequest = decline) -> Iterator[str]:
        item, problem = None, "The answer was stopped."
        for event in self.events(after=after):
            fields = event.fields
            if fields.get("steerId") == turn_id and fields["deliveryState"] == "inline":
                turn_id = fields["turnId"]  # it was sent into the running turn, whose answer is its own
            elif fields["turnId"] != turn_id:
                continue
            elif event.type == "text":
                yield ("" if item in (None, fields["itemId"]) else "\n\n") + fields["text"]
                item = fields["itemId"]
            elif item in fields.get("discardedItems", ()):
                yield STARTS_OVER
            elif event.type in REQUESTS:
                on_request(self, event)
            elif event.type == "error":
                problem = fields["message"]
            elif fields.get("noticeKind") == "cap_reached":
                raise TurnFailed(fields["message"])
            elif event.type == "done":
                if fields["status"] != "completed":
                    raise TurnFailed(problem)
                return

    def events(self, *, after: int = 0) -> Iterator[Event]:
        """All that follow a sequence, with no gap and no end."""
        scope = {"projectId": self.project_id} if self.project_id else {"chatScope": "personal"}
        wanted = {"sessionId": self.id, "afterSequence": after, **scope}
        key = self.connection.request("chat.subscribeEvents", wanted)["subscriptionId"]
        try:
            for envelope in self.connection.pushed(key):
                yield Event(envelope["event"]["type"], envelope["sequence"], envelope["event"])
        finally:
            self.connection.unsubscribe(key)
