from adeproj.chat.models.attachment import Attachment
from adeproj.chat.models.fallback import FallbackModel
from adeproj.chat.models.schedule import Schedule
from adeproj.chat.models.spending import Cap, ChatTotal, Spend
from adeproj.chat.models.terminal import Terminal
from adeproj.chat.models.transcript import Event, Heartbeat, PendingInput, Session, ToolOutput, Turn

__all__ = [
    "Attachment",
    "Cap",
    "ChatTotal",
    "Event",
    "FallbackModel",
    "Heartbeat",
    "PendingInput",
    "Schedule",
    "Session",
    "Spend",
    "Terminal",
    "ToolOutput",
    "Turn",
]
